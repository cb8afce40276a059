import type { Figures } from '../harness/bench.js'
import { summarise, type Spread } from './statistics.js'

export interface Result {
  row: string
  about: string
  psephos: Record<string, Spread>
  cometbft?: Record<string, Spread>
  /** Of the medians. Above 1, Psephos is ahead. */
  advantage?: Figures
}

export function resultOf(row: { name: string; about: string }, ours: Figures[], theirs: Figures[]): Result {
  const result = { row: row.name, about: row.about, psephos: summarise(ours) }
  if (theirs.length === 0) return result
  const cometbft = summarise(theirs)
  const ratio = (name: string): number => result.psephos[name]!.median / cometbft[name]!.median
  const costs = ['p50Ms', 'p99Ms', 'replicaCpuUs'].map((name) => [name, 1 / ratio(name)])
  return { ...result, cometbft, advantage: { perSecond: ratio('perSecond'), ...Object.fromEntries(costs) } }
}

const number = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 }).format

function cell(spread: Spread | undefined): string {
  if (!spread) return ''
  const { median, min, max } = spread
  return min === max ? number(median) : `${number(median)} (${number(min)} to ${number(max)})`
}

function linesOf({ psephos, cometbft, advantage }: Result): string[][] {
  const lines = Object.keys(psephos).map((name) => {
    const ratio = advantage?.[name]
    return [name, cell(psephos[name]), cell(cometbft?.[name]), ratio === undefined ? '' : `${ratio.toFixed(2)}x`]
  })
  return cometbft ? [['', 'Psephos', 'CometBFT', 'advantage'], ...lines] : lines
}

/** Of figures that are named `line.column`. */
function gridOf({ psephos }: Result): string[][] {
  const namesAt = (part: number): string[] => [...new Set(Object.keys(psephos).map((name) => name.split('.')[part]!))]
  const columns = namesAt(1)
  const lines = namesAt(0).map((line) => [line, ...columns.map((column) => cell(psephos[`${line}.${column}`]))])
  return [['', ...columns], ...lines]
}

export function tableOf(result: Result): string {
  const lines = Object.keys(result.psephos)[0]!.includes('.') ? gridOf(result) : linesOf(result)
  const padded = lines.map((cells) => `  ${cells.map((text) => text.padEnd(28)).join('')}`.trimEnd())
  return [`${result.row}: ${result.about}`, ...padded, ''].join('\n')
}
