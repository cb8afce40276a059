import { Command, InvalidArgumentError, Option } from 'commander'
import { loadSimulator } from './bundle.js'
import { SEEDED_FAULTS } from './faults/catalogue.js'
import type { RunResult } from './run.js'

interface Options {
  seed?: [number, number]
  seeds: [number, number]
  fault?: string
  failures: number
  json?: boolean
}

function parseSeeds(text: string): [number, number] {
  const [, first, last = first] = /^(\d{1,9})(?:\.\.(\d{1,9}))?$/.exec(text) ?? []
  if (first === undefined || Number(last) < Number(first)) throw new InvalidArgumentError('Expected 7, or 1..1000.')
  return [Number(first), Number(last)]
}

const options = new Command('npm run simulate --')
  .description('Runs the real replica and client under faults, each run from one seed.')
  .option('--seed <number>', 'replay one seed, with its trace', parseSeeds)
  .addOption(new Option('--seeds <first..last>', 'run a range').argParser(parseSeeds).default([1, 1000], '1..1000'))
  .addOption(new Option('--fault <name>', 'plant a bug in the protocol').choices(Object.keys(SEEDED_FAULTS)))
  .option('--failures <count>', 'stop after this many failing seeds', (text) => parseSeeds(text)[0], 10)
  .option('--json', 'print the summary as JSON')
  .parse()
  .opts<Options>()

const runSeed = await loadSimulator(options.fault === undefined ? undefined : SEEDED_FAULTS[options.fault])
const [first, last] = options.seed ?? options.seeds
const print = options.seed && !options.json ? console.log : undefined
const summary = {
  seeds: 0,
  /** Seeds, by the size of the first committee. */
  members: {} as Record<number, number>,
  /** Seeds that reached each path. */
  paths: {} as Record<string, number>,
  failures: [] as ({ seed: number } & RunResult['violation'])[],
  cpuMs: 0,
}

const started = process.cpuUsage()
for (let seed = first; seed <= last && summary.failures.length < options.failures; seed++) {
  const { members, paths, violation } = runSeed(seed, print)
  summary.seeds++
  summary.members[members] = (summary.members[members] ?? 0) + 1
  for (const path of Object.keys(paths)) summary.paths[path] = (summary.paths[path] ?? 0) + 1
  if (violation) summary.failures.push({ seed, ...violation })
}
const { user, system } = process.cpuUsage(started)
summary.cpuMs = Math.round((user + system) / 1000)
process.exitCode = summary.failures.length > 0 ? 1 : 0

if (options.json) console.log(JSON.stringify(summary))
else {
  if (!options.seed) {
    console.log('  seeds  reached')
    for (const [path, seeds] of Object.entries(summary.paths).sort())
      console.log(`${String(seeds).padStart(7)}  ${path}`)
  }
  for (const { seed, check, message } of summary.failures) {
    const replay = `npm run simulate -- --seed ${seed}${options.fault ? ` --fault ${options.fault}` : ''}`
    console.log(`\nSeed ${seed} breaks ${check}: ${message}\nReplay it: ${replay}`)
  }
  const sizes = Object.entries(summary.members).map(([members, seeds]) => `${seeds} at n = ${members}`)
  const cost = `${(summary.cpuMs / summary.seeds).toFixed(1)} ms of CPU each`
  console.log(`\nSeeds: ${summary.seeds} (${sizes.join(', ')}), ${cost}. Failed: ${summary.failures.length}.`)
}
