import { codec, decode, encode, type Infer } from '@psephos/core'
import type { Archive } from './archive.js'
import { KEYS } from './layout.js'
import type { Storage } from './storage.js'

const { integer, nullable, record } = codec

const promisesCodec = record({
  closedUs: integer,
  /** No query has left a read mark above this time. */
  leaseUs: integer,
  /** For lost state: nothing is signed until a seal passes this time. 0 while that time is not yet known. */
  lostUntilUs: nullable(integer),
})
type Values = Infer<typeof promisesCodec>

/** What a replica has bound itself to, beyond its votes. */
export class Promises {
  #values: Values

  constructor(
    private readonly storage: Storage,
    private readonly archive: Pick<Archive, 'sealed'>,
  ) {
    const stored = storage.get(KEYS.promises)
    this.#values = stored ? decode(promisesCodec, stored) : { closedUs: 0, leaseUs: 0, lostUntilUs: null }
  }

  get current(): Readonly<Values> {
    return this.#values
  }

  /** No new commit vote is cast at or below this time. Adopting a seal closes its time too. */
  get closedUs(): number {
    return Math.max(this.#values.closedUs, this.archive.sealed.throughUs)
  }

  make(change: Partial<Values>): void {
    this.#values = { ...this.#values, ...change }
    this.storage.set(KEYS.promises, encode(promisesCodec, this.#values))
  }
}
