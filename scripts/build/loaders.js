// Modules that no build takes as they are written. esbuild and Vite each get a plugin.
import { readFile } from 'node:fs/promises'
import { pathToFileURL } from 'node:url'
import { tsImport } from 'tsx/esm/api'
import { root } from '../root.js'

/** With this, a source map does not repeat the module. */
const NO_MAP = `//# sourceMappingURL=data:application/json;base64,${btoa('{"version":3,"sources":[""],"mappings":"A"}')}`
const computed = new Map()

/** A `*.prebuilt.ts` module needs this repository's sources, so it runs now and only its result is published. */
async function prebuild(path) {
  const options = { parentURL: import.meta.url, tsconfig: `${root}tsconfig.json` }
  const { default: compute } = await tsImport(pathToFileURL(path).href, options)
  return `export default async () => (${JSON.stringify(await compute())})\n${NO_MAP}`
}

const LOADERS = [
  [/\.prebuilt\.ts$/, (path) => computed.get(path) ?? computed.set(path, prebuild(path)).get(path)],
  // SQLite is handed its WebAssembly. Left in, its search for a file of that would fail an application's bundler.
  [/wa-sqlite-async\.mjs$/, async (path) => (await readFile(path, 'utf8')).replaceAll('import.meta.url', 'undefined')],
]

export const esbuildLoaders = {
  name: 'loaders',
  setup(plugin) {
    for (const [filter, load] of LOADERS)
      plugin.onLoad({ filter }, async ({ path }) => ({ contents: await load(path) }))
  },
}

export const viteLoaders = LOADERS.map(([id, handler]) => ({
  name: 'loaders',
  enforce: 'pre',
  load: { filter: { id }, handler },
}))
