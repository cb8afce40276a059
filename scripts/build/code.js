// Bundles each published package into its dist/. libp2p and Fastify go inside: they start three times faster that way.
import { chmod, copyFile, mkdir, rm, writeFile } from 'node:fs/promises'
import { pathToFileURL } from 'node:url'
import { minify } from '@swc/core'
import { build } from 'esbuild'
import { rollup } from 'rollup'
import { tsImport } from 'tsx/esm/api'
import { build as buildExplorer } from 'vite'
import { readManifest, root } from '../root.js'
import { collectLicences } from './licences.js'
import { PACKAGES } from './packages.js'

/** A `*.prebuilt.ts` module needs this repository's sources, so it runs now and only its result is published. */
const prebuilt = {
  name: 'prebuilt',
  setup(plugin) {
    plugin.onLoad({ filter: /\.prebuilt\.ts$/ }, async ({ path }) => {
      const options = { parentURL: import.meta.url, tsconfig: `${root}tsconfig.json` }
      const { default: compute } = await tsImport(pathToFileURL(path).href, options)
      return { contents: `export default async () => (${JSON.stringify(await compute())})` }
    })
  },
}

/** Bundled CommonJS modules still call `require` for Node's own. */
const REQUIRE =
  "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);"

/** Fastify asks for these only for route schemas and `inject` (packages/node/src/http/fastify.ts). */
const NEVER_LOADED = ['@fastify/ajv-compiler', '@fastify/fast-json-stringify-compiler', 'light-my-request']

/**
 * Pages download these files. esbuild cuts what a page loads first into a piece for each part that it loads later, and
 * Rollup joins them again. SWC inlines across modules and reuses names. Together they gzip a tenth smaller.
 */
async function shrink({ metafile }, outdir) {
  const { output } = await (
    await rollup({ input: `${outdir}/browser.js` })
  ).generate({ chunkFileNames: 'browser-[hash].js' })
  for (const file of Object.keys(metafile.outputs)) await rm(root + file)
  const options = { module: true, ecma: 2022, compress: { passes: 2 }, mangle: true, format: { comments: 'some' } }
  for (const { fileName, code } of output) await writeFile(`${outdir}/${fileName}`, (await minify(code, options)).code)
}

async function buildPackage({ folder, node, commands, browser }) {
  const outdir = `${folder}dist`
  await rm(outdir, { recursive: true, force: true })
  await mkdir(outdir)
  const shared = { absWorkingDir: root, outdir, bundle: true, format: 'esm', metafile: true, logLevel: 'warning' }
  const builds = await Promise.all([
    build({
      ...shared,
      entryPoints: { ...node, ...commands },
      splitting: true,
      platform: 'node',
      target: 'node20',
      external: [...Object.keys(readManifest(folder).dependencies ?? {}), ...NEVER_LOADED],
      // Less to parse at each start. Names stay, for stack traces and profiles.
      minifyWhitespace: true,
      lineLimit: 200,
      banner: { js: REQUIRE },
      plugins: [prebuilt],
    }),
    build({
      ...shared,
      entryPoints: browser,
      splitting: true,
      chunkNames: 'browser-[hash]',
      platform: 'browser',
      target: 'es2022',
      minify: true,
    }),
  ])
  await shrink(builds[1], outdir)
  if (folder !== root) await copyFile(`${root}LICENSE`, `${outdir}/LICENSE`)
  const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs))
  await writeFile(`${outdir}/THIRD-PARTY-LICENSES.txt`, collectLicences(inputs))
  for (const name of Object.keys(commands)) await chmod(`${outdir}/${name}.js`, 0o755)
}

export async function buildCode() {
  await Promise.all(PACKAGES.map(buildPackage))
  await buildExplorer({ configFile: `${root}web-explorer/vite.config.js` })
  await copyFile(`${root}packages/sandbox/src/engine/quickjs.wasm`, `${root}dist/quickjs.wasm`)
}
