import { build, type Plugin } from 'esbuild'
import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import type { SeededFault } from './faults/catalogue.js'
import type { runSeed } from './run.js'

const require = createRequire(import.meta.url)
const here = path.dirname(fileURLToPath(import.meta.url))

/** The simulator as one file, which runs several times faster than modules compiled one by one. */
export async function loadSimulator(fault?: SeededFault): Promise<typeof runSeed> {
  const folder = await mkdtemp(path.join(tmpdir(), 'psephos-simulator-'))
  const outfile = path.join(folder, 'simulator.cjs')
  try {
    await build({
      entryPoints: [path.join(here, 'run.ts')],
      outfile,
      bundle: true,
      platform: 'node',
      logLevel: 'silent',
      plugins: [standIns, ...(fault ? [plant(fault)] : [])],
    })
    return require(outfile).runSeed
  } finally {
    await rm(folder, { recursive: true })
  }
}

const standIns: Plugin = {
  name: 'stand-ins',
  setup(bundler) {
    // The bundle lies outside the repository, where a native module would not be found by its name.
    bundler.onResolve({ filter: /^sodium-native$/ }, (module) => ({
      path: require.resolve(module.path),
      external: true,
    }))
    const sharedDecoding = path.join(here, 'world/shared-decoding.ts')
    bundler.onResolve({ filter: /\/wire\/messages\.js$/ }, ({ importer }) =>
      importer === sharedDecoding ? undefined : { path: sharedDecoding },
    )
  },
}

function plant({ file, find, replace }: SeededFault): Plugin {
  const target = path.join(here, '../../packages', file)
  return {
    name: 'seeded-fault',
    async setup(bundler) {
      const pieces = (await readFile(target, 'utf8')).split(find)
      if (pieces.length !== 2) throw new Error(`${file} holds \`${find}\` ${pieces.length - 1} times, and not once`)
      const contents = pieces.join(replace)
      bundler.onLoad({ filter: /\.ts$/ }, (module) => (module.path === target ? { contents, loader: 'ts' } : undefined))
    },
  }
}
