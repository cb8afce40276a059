import { rm } from 'node:fs/promises'
import { isBuiltin } from 'node:module'
import { basename, join, relative, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { InvalidArgumentError } from 'commander'
import type { BuildFailure, Plugin } from 'esbuild'
import { UsageError } from '../frame/command.js'

export interface DevVoter {
  member: string
  file: string
}

/** In a node's folder. Each start of `psephos dev` replaces what is in it. */
const FOLDER = 'dev-voters'

/** The parser of `--voter`. */
export function voterOption(text: string, earlier: DevVoter[] = []): DevVoter[] {
  const [, member, file] = /^([^=]+)=(.+)$/.exec(text) ?? []
  if (!member || !file) throw new InvalidArgumentError('Give a member and a file, as in member-2=voter.ts.')
  return [...earlier, { member, file }]
}

/** Packages stay where they are installed, as they may be native. `psephos` is the one that runs the node. */
const packagesInPlace: Plugin = {
  name: 'packages',
  setup(build) {
    build.onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData || kind === 'entry-point' || isBuiltin(path)) return undefined
      if (/^psephos($|\/)/.test(path)) return { path: import.meta.resolve(path), external: true }
      const found = await build.resolve(path, { kind, resolveDir, pluginData: true })
      if (found.errors.length > 0 || !found.path.split(/[\\/]/).includes('node_modules')) return undefined
      return { path: pathToFileURL(found.path).href, external: true }
    })
  },
}

/** A node loads only JavaScript, so this joins a voter and its own files into one module. */
async function compile(file: string, outfile: string): Promise<void> {
  const { build } = await import('esbuild')
  await build({
    entryPoints: [resolve(file)],
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    conditions: [],
    mainFields: ['main'],
    // So that it still finds the files that lie beside it.
    define: { 'import.meta.url': JSON.stringify(pathToFileURL(file).href) },
    plugins: [packagesInPlace],
    logLevel: 'silent',
  }).catch(({ errors: [first] = [], message }: Partial<BuildFailure>) => {
    const { location, text = message } = first ?? {}
    throw new UsageError(
      location ? `${location.file}:${location.line}: ${text}` : `${file}: no such file`,
      'BUILD_FAILED',
    )
  })
}

/** Compiles a member's voters into its node's folder, and gives the list for its configuration. */
export async function installVoters(dir: string, files: string[], listed: readonly string[] = []): Promise<string[]> {
  await rm(join(dir, FOLDER), { recursive: true, force: true })
  const paths = files.map((file, index) => join(dir, FOLDER, `${index + 1}-${basename(file)}.mjs`))
  await Promise.all(files.map((file, index) => compile(file, paths[index]!)))
  return [...listed.filter((path) => !path.startsWith(FOLDER)), ...paths.map((path) => relative(dir, path))]
}
