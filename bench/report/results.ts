import type { Figures } from '../harness/bench.js'
import { summarise, type Spread } from './statistics.js'

export interface Result {
  row: string
  about: string
  psephos: Record<string, Spread>
  cometbft?: Record<string, Spread>
  /** Over CometBFT, by the medians. Above 1, Psephos is ahead. */
  advantage?: Figures
  /** The other build. */
  beside?: Record<string, Spread>
  /** Over the other build, in the same way. */
  gain?: Figures
}

const RATE = /perSecond($|\.)/i
const COST = /(Ms|CpuUs)($|\.)/

function ratiosOf(ours: Record<string, Spread>, theirs: Record<string, Spread>): Figures {
  const names = Object.keys(ours).filter((name) => name in theirs && (RATE.test(name) || COST.test(name)))
  const ratio = (name: string): number => ours[name]!.median / theirs[name]!.median
  return Object.fromEntries(names.map((name) => [name, RATE.test(name) ? ratio(name) : 1 / ratio(name)]))
}

export function resultOf(
  row: { name: string; about: string },
  runs: Record<'psephos' | 'cometbft' | 'beside', Figures[]>,
): Result {
  const result: Result = { row: row.name, about: row.about, psephos: summarise(runs.psephos) }
  if (runs.cometbft.length > 0) {
    result.cometbft = summarise(runs.cometbft)
    result.advantage = ratiosOf(result.psephos, result.cometbft)
  }
  if (runs.beside.length > 0) {
    result.beside = summarise(runs.beside)
    result.gain = ratiosOf(result.psephos, result.beside)
  }
  return result
}

const number = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 }).format

function cell(spread: Spread | undefined): string {
  if (!spread) return ''
  const { median, min, max } = spread
  return min === max ? number(median) : `${number(median)} (${number(min)} to ${number(max)})`
}

function linesOf({ psephos, cometbft, advantage, beside, gain }: Result): string[][] {
  const others = [
    ...(cometbft ? [{ heads: ['CometBFT', 'advantage'], figures: cometbft, ratios: advantage! }] : []),
    ...(beside ? [{ heads: ['the other build', 'gain'], figures: beside, ratios: gain! }] : []),
  ]
  const lines = Object.keys(psephos).map((name) => [
    name,
    cell(psephos[name]),
    ...others.flatMap(({ figures, ratios }) => [
      cell(figures[name]),
      name in ratios ? `${ratios[name]!.toFixed(2)}x` : '',
    ]),
  ])
  return others.length > 0 ? [['', 'Psephos', ...others.flatMap(({ heads }) => heads)], ...lines] : lines
}

/** Of figures that are named `line.column`. */
function gridOf({ psephos }: Result): string[][] {
  const namesAt = (part: number): string[] => [...new Set(Object.keys(psephos).map((name) => name.split('.')[part]!))]
  const columns = namesAt(1)
  const lines = namesAt(0).map((line) => [line, ...columns.map((column) => cell(psephos[`${line}.${column}`]))])
  return [['', ...columns], ...lines]
}

export function tableOf(result: Result): string {
  const isGrid = !result.beside && Object.keys(result.psephos)[0]!.includes('.')
  const lines = isGrid ? gridOf(result) : linesOf(result)
  const padded = lines.map((cells) => `  ${cells.map((text) => text.padEnd(28)).join('')}`.trimEnd())
  return [`${result.row}: ${result.about}`, ...padded, ''].join('\n')
}
