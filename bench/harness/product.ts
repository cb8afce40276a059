import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

const built = (file: string): URL => new URL(`../../dist/${file}`, import.meta.url)

/** Everything that is timed runs from dist/, as published: an import by name would give the sources. */
export const sdk: typeof import('psephos') = await import(built('index.js').href)
export const BROWSER_SDK = built('browser.js')
export const CLI = fileURLToPath(built('cli.js'))

export const contractFile = (name: string): string => fileURLToPath(new URL(`../contracts/${name}.ts`, import.meta.url))

/** Runs the `psephos` command, from the start of its process to its end, and gives what it printed as JSON. */
export async function psephos<Result>(cwd: string, ...args: string[]): Promise<{ tookMs: number; result: Result }> {
  const startMs = performance.now()
  const { stdout } = await promisify(execFile)(process.execPath, [CLI, ...args, '--json'], { cwd, maxBuffer: 2 ** 26 })
  return { tookMs: performance.now() - startMs, result: JSON.parse(stdout) }
}
