import { build, type Plugin } from 'esbuild'
import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import type { SeededFault } from './faults/seeded-fault.js'
import type { measureGrowth } from './growth.js'
import type * as scenes from './overload/scenes.js'
import type { runSeed } from './run.js'
import type { measureShards } from './shards/growth.js'

const require = createRequire(import.meta.url)
const here = path.dirname(fileURLToPath(import.meta.url))

/** The source has changed under a seeded fault. */
export class StalePatch extends Error {}

export async function loadSimulator(fault?: SeededFault): Promise<typeof runSeed> {
  const plugins = [sharedDecoding, ...(fault ? [await plant(fault)] : [])]
  return (await load<{ runSeed: typeof runSeed }>('run.ts', plugins)).runSeed
}

/** Its replicas share no decoded frames, as they would then share their checks of signatures. */
export async function loadGrowth(): Promise<typeof measureGrowth> {
  return (await load<{ measureGrowth: typeof measureGrowth }>('growth.ts', [])).measureGrowth
}

export async function loadShardGrowth(): Promise<typeof measureShards> {
  return (await load<{ measureShards: typeof measureShards }>('shards/growth.ts', [])).measureShards
}

export async function loadOverloads(fault?: SeededFault): Promise<typeof scenes> {
  return load('overload/scenes.ts', [sharedDecoding, ...(fault ? [await plant(fault)] : [])])
}

/** A module as one file, which runs several times faster than modules compiled one by one. */
async function load<Module>(entry: string, plugins: Plugin[]): Promise<Module> {
  const folder = await mkdtemp(path.join(tmpdir(), 'psephos-simulator-'))
  const outfile = path.join(folder, 'simulator.cjs')
  try {
    await build({
      entryPoints: [path.join(here, entry)],
      outfile,
      bundle: true,
      platform: 'node',
      logLevel: 'silent',
      plugins: [nativeModules, ...plugins],
    })
    return require(outfile)
  } finally {
    await rm(folder, { recursive: true })
  }
}

const nativeModules: Plugin = {
  name: 'native-modules',
  setup(bundler) {
    // The bundle lies outside the repository, where a native module would not be found by its name.
    bundler.onResolve({ filter: /^sodium-native$/ }, (module) => ({
      path: require.resolve(module.path),
      external: true,
    }))
  },
}

const sharedDecoding: Plugin = {
  name: 'shared-decoding',
  setup(bundler) {
    const standIn = path.join(here, 'world/shared-decoding.ts')
    bundler.onResolve({ filter: /\/wire\/messages\.js$/ }, ({ importer }) =>
      importer === standIn ? undefined : { path: standIn },
    )
  },
}

async function plant({ file, find, replace }: SeededFault): Promise<Plugin> {
  const target = path.join(here, '../../packages', file)
  const pieces = (await readFile(target, 'utf8').catch(() => '')).split(find)
  if (pieces.length !== 2) throw new StalePatch(`${file} holds \`${find}\` ${pieces.length - 1} times, and not once`)
  const contents = pieces.join(replace)
  return {
    name: 'seeded-fault',
    setup(bundler) {
      bundler.onLoad({ filter: /\.ts$/ }, (module) => (module.path === target ? { contents, loader: 'ts' } : undefined))
    },
  }
}
