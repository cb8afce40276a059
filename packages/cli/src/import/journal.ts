/**
 * Which rows of a file have gone in, as lines of JSON. The ledger's idempotency keys are what keeps a row from going in
 * twice. This only saves sending it again, and shows that a file has changed since it was last imported.
 */
import { appendFileSync, existsSync, readFileSync } from 'node:fs'
import { UsageError } from '../frame/command.js'
import { withoutId, type KeyedRow } from './keys.js'

export interface Run {
  network: string
  /** `contract.method`. */
  target: string
  caller: string
  id: string
}

interface Entry extends Run {
  format: 'psephos-import'
  version: number
  done: string[]
  /** Each row's end is known. */
  isComplete: boolean
}

const VERSION = 1
const FLUSH_MS = 100

function entriesIn(path: string): Entry[] {
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n') : []
  // A kill may have cut a line short.
  const entries = lines
    .filter((line) => /^\{"format":"psephos-import".*\}$/.test(line))
    .map((line) => JSON.parse(line) as Entry)
  if (entries.some(({ version }) => version !== VERSION)) throw new UsageError(`a later release wrote ${path}: upgrade`)
  return entries
}

export class Journal {
  readonly #entries: Entry[]
  #pending: string[] = []
  #timer: NodeJS.Timeout | undefined

  constructor(
    readonly path: string,
    private readonly run: Run,
  ) {
    this.#entries = entriesIn(path).filter(({ network, target }) => network === run.network && target === run.target)
  }

  /** The keys of the rows that need not be sent. */
  get done(): Set<string> {
    return new Set(this.#entries.flatMap(({ caller, done }) => (caller === this.run.caller ? done : [])))
  }

  /** An import under another id or user, which may have put some of these rows in. */
  overlapping(rows: readonly KeyedRow[]): Run | undefined {
    const nameOf = ({ caller, id }: Run): string => `${caller} ${id}`
    const others = this.#entries.filter((entry) => nameOf(entry) !== nameOf(this.run))
    const wasBegun = others.length < this.#entries.length
    if (wasBegun || others.length === 0) return undefined
    const names = new Set(rows.flatMap(({ row, key }) => (row.key === undefined ? withoutId(key) : [])))
    const complete = new Set(others.filter(({ isComplete }) => isComplete).map(nameOf))
    if (names.size === 0) return undefined
    return others.findLast(
      (entry) => !complete.has(nameOf(entry)) || entry.done.some((key) => names.has(withoutId(key))),
    )
  }

  begin(): void {
    try {
      this.flush()
    } catch (error) {
      throw new UsageError(`cannot keep progress (${(error as Error).message}): give --failed <file> in another folder`)
    }
  }

  add(key: string): void {
    this.#pending.push(key)
    this.#timer ??= setTimeout(() => this.flush(), FLUSH_MS)
  }

  flush(isComplete = false): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
    const entry: Entry = {
      format: 'psephos-import',
      version: VERSION,
      ...this.run,
      done: this.#pending.splice(0),
      isComplete,
    }
    appendFileSync(this.path, `\n${JSON.stringify(entry)}`)
  }
}
