import { Malformed, type Hex, type Signed } from '@psephos/core'
import { decodeFrame } from '@psephos/protocol'
import { ORIGIN_US, type Timeline } from './world/timeline.js'

/** Tells a run as text. It draws no randomness, so a traced run is the same run. */
export class Trace {
  constructor(
    private readonly timeline: Timeline,
    private readonly print: (line: string) => void,
    private readonly nameOf: (key: Hex) => string,
  ) {}

  note(who: string, what: string): void {
    this.print(`${(this.timeline.nowUs / 1000).toFixed(2).padStart(9)} ${who.padEnd(12)} ${readable(what)}`)
  }

  frame(from: string, to: string, frame: string): void {
    try {
      for (const { type, ...fields } of decodeFrame(frame)) this.note(`${from}>${to}`, `${type} ${this.#show(fields)}`)
    } catch (error) {
      if (!(error instanceof Malformed)) throw error
      this.note(`${from}>${to}`, `malformed: ${error.message}`)
    }
  }

  #show(value: unknown): string {
    if (Array.isArray(value)) return `[${value.map((item) => this.#show(item)).join(', ')}]`
    if (typeof value !== 'object' || value === null) return String(value)
    if ('statement' in value) {
      const { statement, signature } = value as Signed
      const { type, ...fields } = statement
      return `${this.nameOf(signature.signer)}:${type}(${this.#show(fields)})`
    }
    const shown = Object.entries(value).filter(
      ([name, field]) => !UNSHOWN.has(name) && field !== null && field !== undefined && field !== '',
    )
    return shown.map(([name, field]) => `${name}=${this.#show(field)}`).join(' ')
  }
}

const UNSHOWN = new Set([
  'opening',
  'openings',
  'position',
  'genesis',
  'chunks',
  'nonce',
  'byCaller',
  'driver',
  'contract',
  'method',
])

/** Times become milliseconds into the run, an attempt becomes `time#hash`, and hashes are cut short. */
export function readable(text: string): string {
  const ms = (digits: string) => String((Number(digits) - ORIGIN_US) / 1000)
  return text
    .replaceAll('\0', '\\0')
    .replace(
      /(?<![\w-])(\d{16})([\w-]{4})[\w-]{39}(?![\w-])/g,
      (_, time: string, hash: string) => `${ms(time)}#${hash}`,
    )
    .replace(/(?<![\w-])(?:[0-9a-f]{64}|[\w-]{43})(?![\w-])/g, (hash) => hash.slice(0, 6))
    .replace(/\b1[78]\d{14}\b/g, ms)
}
