import { Command, InvalidArgumentError, Option } from 'commander'
import { SEEDED_FAULTS } from './faults/catalogue.js'
import { huntFaults, recordSeed, type Hunt } from './faults/hunt.js'
import { SIZES, type Sizes } from './sizes.js'
import { sweep, sweepInParts, type Summary } from './sweep.js'
import { loadGrowth, loadShardGrowth, loadSimulator } from './bundle.js'
import { growthTables, shardTables } from './growth-table.js'

interface Options {
  seed?: [number, number]
  seeds: [number, number]
  sizes?: Sizes
  fault?: string
  failures: number
  faults?: boolean
  record?: boolean
  growth?: true | number[]
  shards?: true | number[]
  jobs: number
  json?: boolean
}

function parseSeeds(text: string): [number, number] {
  const [, first, last = first] = /^(\d{1,9})(?:\.\.(\d{1,9}))?$/.exec(text) ?? []
  if (first === undefined || Number(last) < Number(first)) throw new InvalidArgumentError('Expected 7, or 1..1000.')
  return [Number(first), Number(last)]
}

const GROWTH_SIZES = [6, 11, 16, 31, 61, 121, 181]
const SHARD_COUNTS = [1, 2, 4, 8, 16]

const parseCount = (text: string): number => parseSeeds(text)[0]
const parseCounts = (text: string): number[] => text.split(',').map(parseCount)

const options = new Command('npm run simulate --')
  .description('Runs the real replica and client under faults, each run from one seed.')
  .option('--seed <number>', 'replay one seed, with its trace', parseSeeds)
  .addOption(new Option('--seeds <first..last>', 'run a range').argParser(parseSeeds).default([1, 1000], '1..1000'))
  .addOption(
    new Option('--sizes <kind>', 'count the range from the first seed with such committees').choices(
      Object.keys(SIZES),
    ),
  )
  .addOption(new Option('--fault <name>', 'plant a bug in the protocol').choices(Object.keys(SEEDED_FAULTS)))
  .option('--faults', 'plant each bug in turn, and fail unless its checker catches it')
  .option('--record', 'as --faults, and write down the seed that caught each')
  .option('--failures <count>', 'stop after this many failing seeds', parseCount, 10)
  .option('--jobs <count>', 'share a range among this many processes', parseCount, 1)
  .option('--growth [sizes]', `count what a transaction costs with ${GROWTH_SIZES} members`, parseCounts)
  .option('--shards [counts]', `measure a replica's work with ${SHARD_COUNTS} shards`, parseCounts)
  .option('--json', 'print the summary as JSON')
  .parse()
  .opts<Options>()

if (options.faults || options.record) await reportFaults()
else if (options.growth) await reportGrowth(options.growth === true ? GROWTH_SIZES : options.growth)
else if (options.shards) await reportShards(options.shards === true ? SHARD_COUNTS : options.shards)
else await reportSeeds()

async function reportGrowth(sizes: readonly number[]): Promise<void> {
  const measured = sizes.map(await loadGrowth())
  console.log(options.json ? JSON.stringify(measured) : growthTables(measured))
}

async function reportShards(counts: readonly number[]): Promise<void> {
  const measure = await loadShardGrowth()
  // Until the code has been compiled, it takes several times as long.
  measure(2)
  const measured = [...new Set([1, ...counts])].map((count) => measure(count))
  console.log(options.json ? JSON.stringify(measured) : shardTables(measured))
}

async function summarize({
  seed,
  seeds: range,
  sizes = 'large',
  fault,
  failures,
  jobs,
  json,
}: Options): Promise<Summary> {
  const seeds = range.map((one) => one + SIZES[sizes]) as [number, number]
  if (jobs > 1 && !seed) {
    return sweepInParts(seeds, jobs, ['--failures', String(failures), ...(fault ? ['--fault', fault] : [])])
  }
  const runSeed = await loadSimulator(fault === undefined ? undefined : SEEDED_FAULTS[fault])
  return sweep((one) => runSeed(one, seed && !json ? console.log : undefined), seed ?? seeds, failures)
}

async function reportFaults(): Promise<void> {
  const hunts: Hunt[] = []
  for await (const hunt of huntFaults(options.fault ? [options.fault] : Object.keys(SEEDED_FAULTS))) {
    const { name, check, caughtBy, problem } = hunt
    hunts.push(hunt)
    if (problem) process.exitCode = 1
    if (options.record) await recordSeed(hunt)
    if (!options.json)
      console.log(name.padEnd(36) + (problem ? `NOT CAUGHT: ${problem}` : `${check}, seed ${caughtBy}`))
  }
  if (options.json) console.log(JSON.stringify(hunts))
}

async function reportSeeds(): Promise<void> {
  const { seed, fault, json } = options
  const summary = await summarize(options)
  process.exitCode = summary.failures.length > 0 ? 1 : 0
  if (json) return console.log(JSON.stringify(summary))

  if (!seed) {
    console.log('  seeds  reached')
    for (const [path, count] of Object.entries(summary.paths).sort())
      console.log(`${String(count).padStart(7)}  ${path}`)
  }
  for (const failure of summary.failures) {
    console.log(`\nSeed ${failure.seed} fails the ${failure.check} check: ${failure.message}`)
    if (!seed) console.log(`Its trace: npm run simulate -- --seed ${failure.seed}${fault ? ` --fault ${fault}` : ''}`)
  }
  const sizes = Object.entries(summary.members).map(([members, count]) => `${count} at n = ${members}`)
  const cost = `${(summary.cpuMs / summary.seeds).toFixed(1)} ms of CPU each`
  console.log(`\nSeeds: ${summary.seeds} (${sizes.join(', ')}), ${cost}. Failed: ${summary.failures.length}.`)
}
