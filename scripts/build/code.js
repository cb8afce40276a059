// Bundles each published package into its dist/. libp2p and Fastify go inside: they start three times faster that way.
import { chmod, copyFile, mkdir, readFile, rm, writeFile } from 'node:fs/promises'
import { builtinModules } from 'node:module'
import { relative, resolve, sep } from 'node:path'
import { minify } from '@swc/core'
import { build } from 'esbuild'
import { rollup } from 'rollup'
import { build as vite } from 'vite'
import { readManifest, root } from '../root.js'
import { esbuildLoaders } from './loaders.js'
import { writeNotices } from './notices.js'
import { PACKAGES } from './packages.js'

/**
 * Bundled CommonJS modules still `require` Node's own. This needs neither `require` nor `import.meta`, so it works
 * when an application bundles our files again, in either format.
 */
const builtIns = {
  name: 'built-ins',
  setup(plugin) {
    const filter = new RegExp(`^(node:.+|${builtinModules.join('|')})$`)
    plugin.onResolve({ filter }, ({ path, kind }) => (kind === 'require-call' ? { path, namespace: 'built-in' } : null))
    plugin.onLoad({ filter, namespace: 'built-in' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule(${JSON.stringify(path)})`,
    }))
  },
}

/** Fastify asks for these only for route schemas and `inject` (packages/node/src/http/fastify.ts). */
const NEVER_LOADED = ['@fastify/ajv-compiler', '@fastify/fast-json-stringify-compiler', 'light-my-request']

/**
 * Pages download these files. esbuild cuts what a page loads first into a piece for each part that it loads later, and
 * Rollup joins them again. SWC inlines across modules and reuses names. Together they gzip a tenth smaller.
 */
async function shrink({ metafile }, outdir) {
  const load = async (file) => ({ code: await readFile(file, 'utf8'), map: await readFile(`${file}.map`, 'utf8') })
  const joined = await rollup({ input: `${outdir}/browser.js`, plugins: [{ name: 'with-maps', load }] })
  const { output } = await joined.generate({ dir: outdir, chunkFileNames: 'browser-[hash].js', sourcemap: 'hidden' })
  for (const file of Object.keys(metafile.outputs)) await rm(root + file)
  const options = { module: true, ecma: 2022, compress: { passes: 2 }, mangle: true, format: { comments: 'some' } }
  for (const { fileName, ...chunk } of output.filter(({ type }) => type === 'chunk')) {
    const { code, map } = await minify(chunk.code, { ...options, sourceMap: { content: chunk.map.toString() } })
    await writeFile(`${outdir}/${fileName}`, `${code}\n//# sourceMappingURL=${fileName}.map\n`)
    await writeFile(`${outdir}/${fileName}.map`, map)
  }
}

/** Gives the files that went into it. */
async function buildPackage({ folder, node, commands, browser }) {
  const outdir = `${folder}dist`
  await rm(outdir, { recursive: true, force: true })
  await mkdir(outdir)
  const shared = {
    absWorkingDir: root,
    outdir,
    bundle: true,
    format: 'esm',
    metafile: true,
    sourcemap: true,
    logLevel: 'warning',
  }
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
      plugins: [esbuildLoaders, builtIns],
    }),
    build({
      ...shared,
      entryPoints: browser,
      splitting: true,
      chunkNames: 'browser-[hash]',
      platform: 'browser',
      target: 'es2022',
      minify: true,
      plugins: [esbuildLoaders],
    }),
  ])
  await shrink(builds[1], outdir)
  for (const file of folder === root ? [] : ['LICENSE', 'SECURITY.md']) await copyFile(root + file, `${outdir}/${file}`)
  for (const name of Object.keys(commands)) await chmod(`${outdir}/${name}.js`, 0o755)
  return builds.flatMap(({ metafile }) => Object.keys(metafile.inputs))
}

/** Gives the files that went into it. */
async function buildExplorer() {
  const { output } = await vite({ configFile: `${root}web-explorer/vite.config.js`, build: { sourcemap: 'hidden' } })
  const files = output.flatMap((part) => part.moduleIds ?? part.originalFileNames)
  return files.map((file) => relative(root, resolve(root, 'web-explorer', file)).replaceAll(sep, '/'))
}

export async function buildCode() {
  const inputs = await Promise.all(PACKAGES.map(buildPackage))
  const explorer = await buildExplorer()
  await copyFile(`${root}packages/sandbox/src/engine/quickjs.wasm`, `${root}dist/quickjs.wasm`)
  PACKAGES.forEach(({ folder }, at) =>
    writeNotices(folder, folder === root ? [...inputs[at], ...explorer] : inputs[at]),
  )
}
