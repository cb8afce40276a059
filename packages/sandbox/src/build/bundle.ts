import { readFile, realpath } from 'node:fs/promises'
import { isBuiltin } from 'node:module'
import path from 'node:path'
import type { BuildFailure, BuildOptions, Loader, Message, Plugin } from 'esbuild'
import { SANDBOX_LIMITS } from '../engine/limits.js'
import { adapt } from './adapt.js'
import { BuildError } from './build-error.js'
import buildLibrary from './library.prebuilt.js'
import { restrictMap } from './locate.js'

export interface Bundle {
  /** One script, ready for `Engine.load`. */
  readonly code: string
  /** The author's own files, by path from the entry file's folder, with LF line ends and no BOM. */
  readonly sources: Record<string, string>
  /** A source map of the author's own files. */
  readonly map: string
}

const ENTRY = '<entry>'
const SOURCE_FILE = /\.([cm]?[jt]s|json)$/

/** Everything that shapes the output is set here, so that no tsconfig.json or environment can change it. */
export const OPTIONS = {
  bundle: true,
  write: false,
  format: 'iife',
  platform: 'neutral',
  mainFields: ['module', 'main'],
  target: 'es2023',
  tsconfigRaw: {},
  banner: { js: '"use strict";' },
  define: { 'process.env.NODE_ENV': '"production"' },
  // Unminified output carries folder names in its comments and identifiers.
  minify: true,
  legalComments: 'none',
  sourcesContent: false,
  outfile: 'bundle.js',
  logLevel: 'silent',
  logOverride: { 'unsupported-dynamic-import': 'error', 'unsupported-require-call': 'error' },
} satisfies BuildOptions

const LIBRARY = 'psephos'
const LIBRARY_FILES = new Map([
  ['psephos/contract', 'index.js'],
  ['psephos/policies', 'policies.js'],
  ['@psephos/contract', 'index.js'],
  ['@psephos/contract/system', 'system.js'],
  ['psephos:guest', 'guest.js'],
])
const FOR_APPLICATIONS = /^(psephos|psephos\/testing|@psephos\/sdk)$/

let library: Promise<Record<string, string>> | undefined

/** Whatever node_modules holds, `psephos/contract` is the copy that belongs to this guest runtime. */
const libraryPlugin: Plugin = {
  name: 'library',
  setup(build) {
    build.onResolve({ filter: /./, namespace: LIBRARY }, (args) => ({ path: args.path.slice(2), namespace: LIBRARY }))
    build.onResolve({ filter: /^@?psephos/ }, (args) => {
      const file = LIBRARY_FILES.get(args.path)
      if (FOR_APPLICATIONS.test(args.path))
        return { errors: [{ text: `"${args.path}" is for applications: a contract imports "psephos/contract"` }] }
      return file === undefined ? undefined : { path: file, namespace: LIBRARY }
    })
    build.onLoad({ filter: /./, namespace: LIBRARY }, async (args) => ({
      contents: (await (library ??= buildLibrary()))[args.path],
    }))
  },
}

function relativePath(folder: string, file: string): string {
  return path.relative(folder, file).split(path.sep).join('/')
}

async function readText(file: string): Promise<string> {
  const bytes = await readFile(file)
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n')
  } catch {
    throw new BuildError(`${relativePath('.', file)}: the file is not UTF-8 text; save it as UTF-8`)
  }
}

export function moduleOf(file: string, text: string, isEntry: boolean): { contents: string; loader: Loader } {
  // esbuild takes a file with no exports for CommonJS, and would not miss its default export.
  const contents = isEntry ? `${text}\nexport {}` : text
  return { contents, loader: file.endsWith('.json') ? 'json' : file.endsWith('ts') ? 'ts' : 'js' }
}

/**
 * @param files Resolves `psephos:entry`, and all that it imports but the library.
 * @param folder With none, the map is empty: to make one, esbuild opens any file that a `sourceMappingURL` names.
 */
export async function compile(files: Plugin, folder?: string): Promise<{ code: string; map: string }> {
  const { build } = await import('esbuild')
  const { outputFiles } = await build({
    ...OPTIONS,
    absWorkingDir: folder,
    sourcemap: folder === undefined ? false : 'external',
    stdin: {
      contents: `import { start } from 'psephos:guest'\nimport definition from 'psephos:entry'\nstart(definition)`,
      sourcefile: ENTRY,
      resolveDir: folder,
    },
    plugins: [libraryPlugin, files],
  })
  const output = (extension: string): string => outputFiles.find((made) => made.path.endsWith(extension))?.text ?? ''
  return { code: output('.js'), map: output('.map') }
}

/** Resolves and reads the author's files and their npm imports, and collects the former in `sources`. */
function sourcePlugin(entry: string, sources: Map<string, string>, sought: Set<string>): Plugin {
  const folder = path.dirname(entry)
  const isAuthors = (file: string): boolean => !relativePath(folder, file).split('/').includes('node_modules')
  return {
    name: 'sources',
    setup(build) {
      build.onResolve({ filter: /./ }, async ({ path: specifier, kind, resolveDir, pluginData }) => {
        // A package's own files are left to esbuild, which is many times quicker at the hundreds that some have.
        if (pluginData || (specifier[0] === '.' && !isAuthors(resolveDir))) return undefined
        if (specifier === 'psephos:entry') return { path: entry }
        const found = await build.resolve(specifier, { kind, resolveDir, pluginData: true })
        if (found.errors.length > 0 || found.external) {
          if (specifier[0] === '.') for (const file of filesFor(path.resolve(resolveDir, specifier))) sought.add(file)
          return { errors: [{ text: unresolved(specifier) }] }
        }
        if (isAuthors(found.path)) sought.add(found.path)
        // Returning the path alone drops what esbuild took from the author's package.json, which is not a source.
        return isAuthors(found.path) ? { path: found.path } : undefined
      })
      build.onLoad({ filter: SOURCE_FILE, namespace: 'file' }, async ({ path: file }) => {
        const contents = adapt(file, await readText(file))
        if (isAuthors(file)) sources.set(relativePath(folder, file), contents)
        return moduleOf(file, contents, file === entry)
      })
    },
  }
}

/** What a missing import may come to be saved as. */
function filesFor(imported: string): string[] {
  return [...new Set([imported, imported.replace(/\.([cm]?)js$/, '.$1ts'), `${imported}.ts`, `${imported}.js`])]
}

function unresolved(specifier: string): string {
  if (isBuiltin(specifier)) return `"${specifier}" is a part of Node.js, and contracts run without it`
  if (/^[./]/.test(specifier)) return `cannot find the file "${specifier}"`
  return `cannot find the package "${specifier}": install it with npm`
}

function describe({ text, location, detail }: Message, entry: string): BuildError {
  if (detail instanceof BuildError) return detail
  const shown = relativePath('.', entry)
  if (location?.file.endsWith(ENTRY) && text.includes('"default"')) {
    return new BuildError(`${shown}:1: no default export; write export default contract({ … }) or policy({ … })`)
  }
  if (!location || location.file.endsWith(ENTRY)) return new BuildError(`${shown}: ${text}`)
  const file = relativePath('.', path.resolve(path.dirname(entry), location.file))
  const cause = text.startsWith('Top-level await') ? 'contract code is synchronous, and cannot await' : text
  return new BuildError(`${file}:${location.line}:${location.column + 1}: ${cause}`)
}

/** Bundles a contract or policy with the guest runtime. The same sources give the same bytes, wherever they lie. */
export async function bundle(file: string): Promise<Bundle> {
  const entry = await realpath(file).catch(() => {
    throw new BuildError(`${file}: no such file`)
  })
  if (!SOURCE_FILE.test(entry)) throw new BuildError(`${file}: expected a .ts or .js file`)
  const sources = new Map<string, string>()
  const sought = new Set<string>()
  const { code, map } = await compile(sourcePlugin(entry, sources, sought), path.dirname(entry)).catch(
    (error: Partial<BuildFailure>) => {
      throw error.errors?.[0] ? Object.assign(describe(error.errors[0], entry), { files: [...sought] }) : error
    },
  )
  const sizeBytes = Buffer.byteLength(code)
  if (sizeBytes > SANDBOX_LIMITS.codeBytes) {
    throw new BuildError(`${file}: the bundle has ${sizeBytes} bytes, over the limit of ${SANDBOX_LIMITS.codeBytes}`)
  }
  const files = [...sources.keys()].sort()
  return {
    code,
    sources: Object.fromEntries(files.map((name) => [name, sources.get(name)!])),
    map: restrictMap(map, files),
  }
}
