/** The environment of a process that runs this module before its own code. */
export function preloading(source: string): Record<string, string> {
  return { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(source)}` }
}
