import { decodeEnvelope, headerCodec, type Bundle, type Effects, type Header, type SignedIntent } from '@psephos/core'
import { chunkCodec } from '@psephos/protocol'
import { ifSound, KEYS } from '@psephos/protocol/rows'
import { Violation } from './violation.js'

const BLOCK_KEY_LENGTH = KEYS.block(0).length

export interface Block {
  header: Header
  bundles: Bundle[]
}

/** One intent of a committed attempt. */
export interface Entry extends Pick<Bundle, 'attempt' | 'certificate'>, SignedIntent {
  /** Its place in its bundle. */
  index: number
  effects: Effects
}

/** In serial order. */
export function entriesOf(bundles: readonly Bundle[]): Entry[] {
  return bundles.flatMap(({ attempt, effects, certificate }) =>
    attempt.intents.map((signed, index) => ({ ...signed, index, effects: effects[index]!, attempt, certificate })),
  )
}

/** The one chain, as it first reached a correct replica's disk. Every later copy must match it. */
export class Chain {
  /** Block 1 comes first. */
  readonly headers: Header[] = []
  readonly #written: string[] = []
  /** A disk as it was before the nodes pruned theirs. */
  unpruned: ReadonlyMap<string, string> | undefined

  stored(node: string, key: string, value: string): void {
    if (key.length !== BLOCK_KEY_LENGTH || !key.startsWith('b/')) return
    const [, , , [json]] = JSON.parse(ifSound(key, value)!) as [unknown, unknown, unknown, unknown[]]
    const written = JSON.stringify(json)
    const at = Number(key.slice(2)) - 1
    const first = (this.#written[at] ??= written)
    if (first !== written) throw new Violation('one-chain', `${node} stored block ${written}, and another ${first}`)
    this.headers[at] ??= headerCodec.read(json, undefined)
  }

  /** The blocks, with their transactions as this disk has them. */
  readFrom(disk: ReadonlyMap<string, string>): Block[] {
    const get = (key: string) => disk.get(key) ?? this.unpruned?.get(key)
    return this.headers.map((header) => {
      const bundles: Bundle[] = []
      for (let at = 0, chunk; (chunk = get(KEYS.chunk(header.height, at))); at++) {
        bundles.push(...decodeEnvelope(chunkCodec, ifSound(KEYS.chunk(header.height, at), chunk)!))
      }
      return { header, bundles }
    })
  }
}
