import { existsSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { availableParallelism, cpus, totalmem } from 'node:os'
import { resolve } from 'node:path'
import { InvalidArgumentError, program } from 'commander'
import type { ClusterRow, Row } from './harness/bench.js'
import { LOOPBACK } from './harness/cluster.js'
import { buildPeer } from './harness/peer.js'
import { plotOf } from './report/plot.js'
import { tableOf, type Result } from './report/results.js'
import { GROUPS, ROWS } from './rows/index.js'
import { measure } from './run.js'

interface Options {
  json?: boolean
  runs: number
  members?: number
  scale: number
  peer?: boolean
  peerCommand?: string
  beside?: string
  profile?: string
  plot?: string
}

function rowsNamed(name: string): readonly Row[] {
  const rows =
    name === 'all' ? ROWS : Object.hasOwn(GROUPS, name) ? GROUPS[name]! : ROWS.filter((row) => row.name === name)
  return rows.length > 0 ? rows : program.error(`error: no row is named ${name}; --help lists them`)
}

/** Rows that shared a cluster still do. */
function resized(rows: readonly Row[], members = LOOPBACK.members): readonly Row[] {
  const networks = new Map(rows.map(({ network }) => [network, network && { ...network, members }]))
  const resize = (row: ClusterRow): Row =>
    row.network.members === LOOPBACK.members ? { ...row, network: networks.get(row.network)! } : row
  return rows.map((row) => (row.network ? resize(row as ClusterRow) : row))
}

const numberThat = (isGood: (value: number) => boolean, expected: string) => (text: string) => {
  if (!isGood(Number(text))) throw new InvalidArgumentError(`Expected ${expected}.`)
  return Number(text)
}

function builtCheckout(path: string): string {
  const missing = ['dist/cli.js', 'bench', 'node_modules'].find((part) => !existsSync(resolve(path, part)))
  if (missing) throw new InvalidArgumentError(`Expected a built checkout of Psephos, but it has no ${missing}.`)
  return resolve(path)
}

const listing = Object.entries(GROUPS).flatMap(([group, rows]) => [
  `\n${group}:`,
  ...rows.map(({ name, about }) => `  ${name.padEnd(18)}${about}`),
])

program
  .name('npm run bench --')
  .argument('[rows...]', 'rows, groups of rows, or "all"', ['compared'])
  .option('--json', 'print one JSON document')
  .option(
    '--runs <count>',
    'runs of each row',
    numberThat((runs) => Number.isInteger(runs) && runs > 0, 'a count'),
    1,
  )
  .option(
    '--members <count>',
    'in place of six, in every row that has six',
    numberThat((count) => Number.isInteger(count) && count >= 3 && count <= 32, '3 to 32'),
  )
  .option('--peer', 'take turns with CometBFT (needs Go)')
  .option('--peer-command <path>', 'take turns with this command, which is given the name of the row')
  .option('--beside <checkout>', 'take turns with the nodes and SDK of another built checkout', builtCheckout)
  .option('--plot <file>', 'draw latency against throughput, as SVG')
  .option('--profile <folder>', 'write CPU profiles of one replica and of the client')
  .option(
    '--scale <factor>',
    'multiply durations and sizes',
    numberThat((by) => by > 0 && by <= 100, 'up to 100'),
    1,
  )
  .addHelpText('after', listing.join('\n'))
  .parse()

if (process.platform !== 'linux') program.error('error: the benchmark reads /proc, so it needs Linux')

const { json, runs, members, scale, peer, peerCommand, beside, profile, plot } = program.opts<Options>()
if (members && beside) program.error('error: another build runs its own rows, so --members cannot go with --beside')
const rows = resized((program.processedArgs[0] as string[]).flatMap(rowsNamed), members)
const machine = {
  cpu: cpus()[0]?.model,
  cores: availableParallelism(),
  memoryGb: Math.round(totalmem() / 2 ** 30),
  node: process.version,
}

try {
  const plan = {
    runs,
    scale,
    beside,
    profileDir: profile,
    peerCommand: peerCommand ?? (peer ? await buildPeer() : undefined),
  }
  if (!json) console.log(`${machine.cpu}, ${machine.cores} cores, ${machine.memoryGb} GB, Node.js ${machine.node}\n`)
  const results: Result[] = []
  for await (const result of measure(rows, plan)) {
    results.push(result)
    if (!json) console.log(tableOf(result))
  }
  if (plot) await writeFile(plot, plotOf(results))
  console.log(json ? JSON.stringify({ version: 1, machine, runs, members, scale, results }) : 'Every invariant held.')
} catch (error) {
  console.error(error)
  process.exit(1)
}
