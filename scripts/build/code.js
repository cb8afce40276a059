// Bundles each published package into its dist/. libp2p and Fastify go inside: they start three times faster that way.
import { chmod, copyFile, mkdir, rm, writeFile } from 'node:fs/promises'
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

/** esbuild ends a file with its libraries' licence comments, where the later steps would lose them. */
const LICENCES = /^\/\*! Bundled license information:[^]*?^\*\//m

/**
 * Pages download these files. esbuild would put all that a package's index exports into what a page loads first, if any
 * later piece uses it. So it leaves each module apart, and Rollup joins those that load together. SWC inlines across
 * modules and reuses names. Together they gzip a seventh smaller.
 */
async function shrink(settings, outdir) {
  const { metafile } = await build({ ...settings, write: false, sourcemap: false, minify: false })
  const used = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs))
  const apart = used.filter((file) => /^packages\/(core|protocol)\/(?!.*index\.ts$)/.test(file))
  const entryPoints = { ...settings.entryPoints, ...Object.fromEntries(apart.map((file, at) => [`apart-${at}`, file])) }
  const { outputFiles } = await build({ ...settings, entryPoints, write: false })
  const texts = new Map(outputFiles.map((file) => [file.path, file]))
  const pieces = {
    name: 'pieces',
    resolveId: (path) => resolve(outdir, path),
    load: (path) => ({ code: texts.get(path).text, map: texts.get(`${path}.map`).text }),
  }
  const joined = await rollup({ input: 'browser.js', plugins: [pieces], treeshake: { moduleSideEffects: false } })
  const { output } = await joined.generate({ dir: outdir, chunkFileNames: 'browser-[hash].js', sourcemap: 'hidden' })
  const options = { module: true, ecma: 2022, compress: { passes: 2 }, mangle: true, format: { comments: false } }
  for (const { fileName, ...chunk } of output.filter(({ type }) => type === 'chunk')) {
    const { code, map } = await minify(chunk.code, { ...options, sourceMap: { content: chunk.map.toString() } })
    const licences = chunk.moduleIds.flatMap((path) => texts.get(path).text.match(LICENCES) ?? [])
    await writeFile(
      `${outdir}/${fileName}`,
      `${[code, ...licences].join('\n')}\n//# sourceMappingURL=${fileName}.map\n`,
    )
    await writeFile(`${outdir}/${fileName}.map`, map)
  }
  return { metafile }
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
    shrink(
      {
        ...shared,
        entryPoints: browser,
        splitting: true,
        chunkNames: 'browser-[hash]',
        platform: 'browser',
        target: 'es2022',
        minify: true,
        plugins: [esbuildLoaders],
      },
      outdir,
    ),
  ])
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
