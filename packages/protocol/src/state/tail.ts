import type { AttemptId, Hash, Write } from '@psephos/core'
import { applyWrite, tableOf, type Entry } from './entry.js'
import type { SealedState } from './sealed-state.js'

/** The writes of one attempt above the seal. */
export interface Writer {
  readonly id: AttemptId
  readonly version: Hash
  readonly writes: readonly Write[]
  /** Otherwise only prepared. */
  committed: boolean
}

interface Link {
  writer: Writer
  write: Write
}

/** The versions of every key above the seal, in timestamp order, on top of the sealed state. */
export class Tail {
  readonly #chains = new Map<string, Link[]>()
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
      chain.splice(positionOf(chain, writer.id), 1)
      if (chain.length > 0) continue
      this.#chains.delete(key)
      this.#tableKeys(key)?.delete(key)
    }
  }

  /** An undecided writer that a read of `key` by `reader` must wait for. */
  blockerOf(key: string, reader: AttemptId): Writer | undefined {
    return this.#chains.has(key) ? this.writersOf(key, reader).find(({ committed }) => !committed) : undefined
  }

  /** The writers that decide what `reader` sees, latest first: back to the last committed put or delete. */
  writersOf(key: string, reader: AttemptId): Writer[] {
    return this.#visible(key, reader).map(({ writer }) => writer)
  }

  /** What `reader` sees of committed writes. */
  read(key: string, reader: AttemptId): Entry {
    if (!this.#chains.has(key)) return this.sealed.get(key)
    let entry: Entry | undefined
    const before = (): Entry => (entry === undefined ? this.sealed.get(key) : entry)
    for (const { writer, write } of this.#visible(key, reader).reverse()) {
      if (writer.committed) entry = applyWrite(write, writer.version, before)
    }
    return before()
  }

  keysIn(from: string, to: string): string[] {
    return [...(this.#keysByTable.get(tableOf(from)) ?? [])].filter((key) => key >= from && key < to)
  }

  mayDelete(key: string): boolean {
    return this.#chains.get(key)?.some(({ write }) => write[1] === 'delete') ?? false
  }

  #visible(key: string, reader: AttemptId): Link[] {
    const chain = this.#chains.get(key) ?? []
    const links: Link[] = []
    for (let at = positionOf(chain, reader) - 1; at >= 0; at--) {
      const link = chain[at]!
      links.push(link)
      if (link.writer.committed && link.write[1] !== 'add') break
    }
    return links
  }

  #tableKeys(key: string): Set<string> | undefined {
    if (key.startsWith('!')) return undefined
    const table = tableOf(key)
    let keys = this.#keysByTable.get(table)
    if (!keys) this.#keysByTable.set(table, (keys = new Set()))
    return keys
  }
}

/** The first link at or above `id`. */
function positionOf(chain: readonly Link[], id: AttemptId): number {
  let low = 0
  for (let high = chain.length; low < high;) {
    const middle = (low + high) >> 1
    if (chain[middle]!.writer.id < id) low = middle + 1
    else high = middle
  }
  return low
}
