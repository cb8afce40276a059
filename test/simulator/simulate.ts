import { Command, InvalidArgumentError, Option } from 'commander'
import { SEEDED_FAULTS } from './faults/catalogue.js'
import { huntFaults } from './faults/hunt.js'
import { sweep } from './sweep.js'
import { loadSimulator } from './bundle.js'

interface Options {
  seed?: [number, number]
  seeds: [number, number]
  fault?: string
  failures: number
  faults?: boolean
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
  .option('--faults', 'plant each bug in turn, and fail unless its checker catches it')
  .option('--failures <count>', 'stop after this many failing seeds', (text) => parseSeeds(text)[0], 10)
  .option('--json', 'print the summary as JSON')
  .parse()
  .opts<Options>()

if (options.faults) await reportFaults()
else await reportSeeds()

async function reportFaults(): Promise<void> {
  const hunts = await huntFaults()
  process.exitCode = hunts.every(({ caughtBy }) => caughtBy !== undefined) ? 0 : 1
  if (options.json) return console.log(JSON.stringify(hunts))
  for (const { name, check, caughtBy } of hunts) {
    console.log(`${name.padEnd(36)}${caughtBy === undefined ? 'NOT CAUGHT' : `${check}, seed ${caughtBy}`}`)
  }
}

async function reportSeeds(): Promise<void> {
  const { seed, seeds, fault, failures, json } = options
  const runSeed = await loadSimulator(fault === undefined ? undefined : SEEDED_FAULTS[fault])
  const summary = sweep((one) => runSeed(one, seed && !json ? console.log : undefined), seed ?? seeds, failures)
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
