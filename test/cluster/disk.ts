/** A module for `--import`, under which a process measures its free space at this path, wherever it asks. */
export function diskMeasuredAt(path: string) {
  const source = `import fs from 'node:fs/promises'
    import { syncBuiltinESMExports } from 'node:module'
    const { statfs } = fs
    fs.statfs = () => statfs(${JSON.stringify(path)})
    syncBuiltinESMExports()`
  return `data:text/javascript,${encodeURIComponent(source)}`
}
