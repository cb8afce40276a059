import type { Cost, Growth } from './growth.js'
import type { ShardGrowth } from './shards/growth.js'

const COLUMNS = ['messages', 'frames', 'bytes', 'checks'] as const

function table(title: string, headings: readonly string[], rows: readonly (readonly number[])[]): string {
  const text = (value: number) => value.toLocaleString('en', { maximumFractionDigits: value < 100 ? 2 : 0 })
  const cells = [headings, headings.map(() => '--:'), ...rows.map((row) => row.map(text))]
  const lines = cells.map((row) => row.map((cell, at) => cell.padStart(Math.max(7, headings[at]!.length))))
  return `${title}\n\n${lines.map((line) => `| ${line.join(' | ')} |\n`).join('')}`
}

/** As Markdown, for docs/simulator.md. */
export function growthTables(measured: readonly Growth[]): string {
  const figures = (cost: Cost) => COLUMNS.map((column) => cost[column])
  const headings = ['n', ...['replica', 'client'].flatMap((who) => COLUMNS.map((column) => `${who} ${column}`))]
  const perCall = (load: 'lone' | 'batched') =>
    measured.map((one) => [one.members, ...figures(one[load].replica), ...figures(one[load].client)])
  const perBlock = measured.map(({ members, sealing }) => [members, ...figures(sealing)])
  return [
    table('For each lone transaction:', headings, perCall('lone')),
    table('For each transaction in a batch of 64:', headings, perCall('batched')),
    table('For each replica to seal a block:', ['n', ...COLUMNS], perBlock),
  ].join('\n')
}

const SHARD_LOADS = {
  lone: 'For each lone call:',
  full: 'For each of 1,280 calls at once, where those that span go to one other shard:',
  spread: 'For each of 1,280 calls at once, where those that span go to any other shard:',
  thin: 'For each of 100 calls at once, where those that span go to one other shard:',
}

/** One shard comes first. The rate is what a core for each replica would allow, if it did nothing else. */
export function shardTables(measured: readonly ShardGrowth[]): string {
  const headings = [
    'shards',
    'messages',
    'signatures',
    'checks',
    'CPU, µs',
    'CPU against one shard',
    'projected calls a second',
  ]
  const tables = Object.entries(SHARD_LOADS).map(([load, title]) => {
    const all = measured.map((one) => ({ shards: one.shards, ...one[load as keyof typeof SHARD_LOADS] }))
    const rows = all.map(({ shards, messages, signatures, checks, cpuUs }) => {
      const rate = Number(((shards * 1e6) / cpuUs).toPrecision(2))
      return [shards, messages, signatures, checks, cpuUs, cpuUs / all[0]!.cpuUs, rate]
    })
    return table(title, headings, rows)
  })
  return tables.join('\n')
}
