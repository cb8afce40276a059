import { partitionPoint, type AttemptId, type Hash, type Write } from '@psephos/core'
import { applyWrite, tableOf, type Entry } from './entry.js'
import type { SealedState } from './sealed-state.js'

/** Sorts after every attempt. */
export const LATEST = '~'

/** The writes of one attempt above the seal. */
export interface Writer {
  readonly id: AttemptId
  readonly version: Hash
  readonly writes: readonly Write[]
  /** Certified, or certain to be. Otherwise only prepared. */
  committed: boolean
}

/** Says whether a read sees an undecided write. It may throw instead, to hold the reader. */
export type Inclusion = (writer: Writer, write: Write) => boolean

interface Link {
  writer: Writer
  write: Write
}

/** The versions of every key above the seal, in timestamp order, on top of the sealed state. */
export class Versions {
  readonly #chains = new Map<string, Link[]>()
  /** Only for tables that have been scanned. */
  readonly #keysByTable = new Map<string, Set<string>>()

  constructor(readonly sealed: SealedState) {}

  add(writer: Writer): void {
    for (const write of writer.writes) {
      const [key] = write
      const chain = this.#chains.get(key)
      if (chain) chain.splice(positionOf(chain, writer.id), 0, { writer, write })
      else {
        this.#chains.set(key, [{ writer, write }])
        this.#tableKeys(key)?.add(key)
      }
    }
  }

  remove(writer: Writer): void {
    for (const [key] of writer.writes) {
      const chain = this.#chains.get(key)!
      if (chain.length > 1) chain.splice(positionOf(chain, writer.id), 1)
      else {
        this.#chains.delete(key)
        this.#tableKeys(key)?.delete(key)
      }
    }
  }

  has(key: string): boolean {
    return this.#chains.has(key)
  }

  /** The latest undecided writer that a read of `key` by `reader` would meet. */
  blockerOf(key: string, reader: AttemptId): Writer | undefined {
    const chain = this.#chains.get(key)
    return chain && visible(chain, reader, () => true).find(({ writer }) => !writer.committed)?.writer
  }

  /** The writers that may decide what `reader` sees, latest first: back to the last committed put or delete. */
  writersOf(key: string, reader: AttemptId): Writer[] {
    const chain = this.#chains.get(key) ?? []
    const below = chain.slice(0, positionOf(chain, reader))
    const settled = below.findLastIndex(({ writer, write }) => writer.committed && write[1] !== 'add')
    return below
      .slice(Math.max(0, settled))
      .map(({ writer }) => writer)
      .reverse()
  }

  /** What `reader` sees of committed writes, and of the undecided ones that `includes` takes. */
  read(key: string, reader: AttemptId, includes: Inclusion): Entry {
    const chain = this.#chains.get(key)
    if (!chain) return this.sealed.get(key)
    let entry: Entry | undefined
    const before = (): Entry => (entry === undefined ? this.sealed.get(key) : entry)
    for (const { writer, write } of visible(chain, reader, includes).reverse())
      entry = applyWrite(write, writer.version, before)
    return before()
  }

  keysIn(from: string, to: string): string[] {
    const table = tableOf(from)
    let keys = this.#keysByTable.get(table)
    if (!keys)
      this.#keysByTable.set(table, (keys = new Set([...this.#chains.keys()].filter((key) => tableOf(key) === table))))
    return [...keys].filter((key) => key >= from && key < to)
  }

  mayDelete(key: string): boolean {
    return this.#chains.get(key)?.some(({ write }) => write[1] === 'delete') ?? false
  }

  #tableKeys(key: string): Set<string> | undefined {
    return this.#keysByTable.size > 0 ? this.#keysByTable.get(tableOf(key)) : undefined
  }
}

/** The links below `reader` that count, latest first, back to the first that does not build on an earlier one. */
function visible(chain: readonly Link[], reader: AttemptId, includes: Inclusion): Link[] {
  const links: Link[] = []
  for (let at = positionOf(chain, reader) - 1; at >= 0; at--) {
    const link = chain[at]!
    if (!link.writer.committed && !includes(link.writer, link.write)) continue
    links.push(link)
    if (link.write[1] !== 'add') break
  }
  return links
}

/** The first link at or above `id`. */
function positionOf(chain: readonly Link[], id: AttemptId): number {
  return partitionPoint(chain, ({ writer }) => writer.id < id)
}
