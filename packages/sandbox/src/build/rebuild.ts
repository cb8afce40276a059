/** Checks attached sources against their code. Anyone may have written them, so the build reads nothing but them. */
import { posix } from 'node:path'
import type { BuildFailure, OnLoadResult, Plugin } from 'esbuild'
import { compile, moduleOf, OPTIONS, type Bundle } from './bundle.js'

export type Rebuild =
  /** These files, all of them and no others, give the code when `entry` is built. */
  | { holds: true; entry: string }
  /** A sentence for people. */
  | { holds: false; problem: string }

const REBUILD_MS = 8000
const NAMESPACE = 'attached'
const ENDINGS = ['.ts', '.js', '.json']

/** What an import may mean, in the order in which esbuild tries it on a disk. */
function candidatesFor(path: string): string[] {
  return [
    path,
    ...ENDINGS.map((ending) => path + ending),
    path.replace(/\.([cm]?)js$/, '.$1ts'),
    ...ENDINGS.map((ending) => posix.join(path, `index${ending}`)),
  ]
}

const COMPUTED_IMPORT = { errors: [{ text: 'it computes the name of a file that it imports' }] }

/** When it bundles, esbuild takes `import('./' + name)` for a pattern, and searches the disk with no word to plugins. */
async function screened(module: ReturnType<typeof moduleOf>): Promise<OnLoadResult> {
  const { contents, loader } = module
  if (loader === 'json') return module
  const { transform } = await import('esbuild')
  const { target, define, tsconfigRaw, logLevel, logOverride } = OPTIONS
  const options = { target, define, tsconfigRaw, logLevel, logOverride, loader }
  try {
    const { code } = await transform(contents, { ...options, format: 'cjs', minifySyntax: true })
    // Only a bundle takes this for `require`.
    return /\bmodule\??\.require\b/.test(code) ? COMPUTED_IMPORT : module
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>
    if (!errors) throw error
    return errors.some(({ id }) => Object.hasOwn(logOverride, id)) ? COMPUTED_IMPORT : { errors }
  }
}

function attachedPlugin(sources: Map<string, string>, entry: string, used: Set<string>): Plugin {
  return {
    name: NAMESPACE,
    setup(build) {
      build.onResolve({ filter: /^/ }, ({ path: specifier, importer }) => {
        if (specifier === 'psephos:entry') return { path: entry, namespace: NAMESPACE }
        const isRelative = /^\.\.?(\/|$)/.test(specifier)
        const path =
          isRelative && candidatesFor(posix.join(posix.dirname(importer), specifier)).find((one) => sources.has(one))
        return path
          ? { path, namespace: NAMESPACE }
          : { errors: [{ text: `it imports "${specifier}", which is not attached` }] }
      })
      build.onLoad({ filter: /^/, namespace: NAMESPACE }, ({ path }) => {
        used.add(path)
        return screened(moduleOf(path, sources.get(path)!, path === entry))
      })
      build.onLoad({ filter: /^/, namespace: 'file' }, () => COMPUTED_IMPORT)
    },
  }
}

/** An artifact does not name its entry, which is one of the files that lie in no folder. */
async function tryEntries(
  { code, sources: files }: Pick<Bundle, 'code' | 'sources'>,
  signal: AbortSignal,
): Promise<Rebuild> {
  const sources = new Map(Object.entries(files))
  if (sources.size === 0) return { holds: false, problem: 'No source is attached to this code.' }
  let problem = 'The attached source does not build to this code: it has no entry file.'
  let isBuilt = false
  for (const [entry, text] of sources) {
    if (entry.includes('/') || entry.endsWith('.json') || !text.includes('default') || signal.aborted) continue
    const used = new Set<string>()
    try {
      const built = await compile(attachedPlugin(sources, entry, used))
      const unused = [...sources.keys()].find((file) => !used.has(file))
      if (built.code === code) {
        if (unused === undefined) return { holds: true, entry }
        return {
          holds: false,
          problem: `The attached file ${unused} is no part of this code, which comes from ${entry}.`,
        }
      }
      if (unused !== undefined && isBuilt) continue
      isBuilt = true
      problem =
        'The attached source does not build to this code. It is not the true source, or another release of Psephos built it.'
    } catch (error) {
      const cause = (error as Partial<BuildFailure>).errors?.[0]?.text
      if (cause === undefined) throw error
      if (!isBuilt && !cause.includes('"default"'))
        problem = `The attached source cannot be checked against this code: ${cause}.`
    }
  }
  return { holds: false, problem }
}

/**
 * It ends esbuild's process afterwards, so nothing else in this process may be building, another rebuild included.
 * @throws If it could not find out, in which case it may be asked again.
 */
export async function rebuild(artifact: Pick<Bundle, 'code' | 'sources'>): Promise<Rebuild> {
  const { stop } = await import('esbuild')
  const signal = AbortSignal.timeout(REBUILD_MS)
  const late = new Promise<never>((_, reject) => {
    signal.onabort = () => reject(new Error(`the source took more than ${REBUILD_MS / 1000} s to build`))
  })
  try {
    return await Promise.race([tryEntries(artifact, signal), late])
  } finally {
    signal.onabort = null
    await stop()
  }
}
