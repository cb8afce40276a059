import { preloading } from './preload.js'

/** The environment of a process that measures its free space at this path, wherever it asks. */
export function diskMeasuredAt(path: string): Record<string, string> {
  const source = `import fs from 'node:fs/promises'
    import { syncBuiltinESMExports } from 'node:module'
    const { statfs } = fs
    fs.statfs = () => statfs(${JSON.stringify(path)})
    syncBuiltinESMExports()`
  return preloading(source)
}
