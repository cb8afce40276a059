/** A shard's name and its links to others, as rows of the state (docs/protocol.md, "Shards"). */
import {
  codec,
  decode,
  decodeEnvelope,
  encode,
  encodeEnvelope,
  genesisCodec,
  hashHeader,
  LIMITS,
  Recent,
  sealedHeaderCodec,
  type Hex,
  type Infer,
  type Member,
} from '@psephos/core'
import type { StateReader, StateWriter } from './executor.js'

const { boolean, hex32, list, literal, record, text } = codec

/** The name of a shard that has been given none. */
export const MAIN_SHARD = 'main'

/** Every spanning transaction reads it, so a change of links takes its place in the serial order. */
export const SHARDS_KEY = '!shards'
const ORIGIN_PREFIX = '!shard/'

const linkCodec = record({
  name: text(64),
  /** The other shard's genesis hash. */
  network: hex32,
  /** The record outlasts the link, so that the other shard is still answered about what it has yet to seal. */
  isLinked: boolean,
  /** Whether the other shard may decide transactions that this one has a part in. */
  mayBeHome: boolean,
})
export type ShardLink = Infer<typeof linkCodec>

const shardsCodec = record({ format: literal(2), name: text(64), links: list(linkCodec, LIMITS.linkedShards) })
export type Shards = Infer<typeof shardsCodec>

const originCodec = record({ genesis: genesisCodec, changes: list(sealedHeaderCodec) })

/** What another shard is followed from: its genesis, and its changes of membership so far. Each proves itself. */
export type ShardOrigin = Infer<typeof originCodec>

type Reader = Pick<StateReader, 'get'>
type Writer = Pick<StateWriter, 'get' | 'put'>

const UNLINKED: Shards = { format: 2, name: MAIN_SHARD, links: [] }
const decoded = new Recent<string, Shards>(16)

export function shardsIn(state: Reader): Shards {
  const row = state.get(SHARDS_KEY)
  if (row === undefined) return UNLINKED
  let shards = decoded.get(row)
  if (!shards) decoded.set(row, (shards = decode(shardsCodec, row)))
  return shards
}

export function nameShard(state: Writer, name: string): void {
  state.put(SHARDS_KEY, encode(shardsCodec, { ...shardsIn(state), name }))
}

/** Adds or replaces the record of a shard. A new one needs its origin, as `encodeOrigin` gives it. */
export function putLink(state: Writer, link: ShardLink, origin?: string): void {
  const shards = shardsIn(state)
  const links = [...shards.links.filter(({ network }) => network !== link.network), link]
  state.put(SHARDS_KEY, encode(shardsCodec, { ...shards, links }))
  if (origin !== undefined) state.put(ORIGIN_PREFIX + link.network, origin)
}

export function originIn(state: Reader, network: Hex): string | undefined {
  return state.get(ORIGIN_PREFIX + network)
}

/** The last committee that it names. */
export function membersOf({ genesis, changes }: ShardOrigin): readonly Member[] {
  return changes.at(-1)?.header.nextMembers ?? genesis.members
}

/** Whether they differ in a change of membership that both have. If not, one is the start of the other. */
export function haveForked({ changes: ours }: ShardOrigin, { changes: theirs }: ShardOrigin): boolean {
  return ours.some(({ header }, at) => theirs[at] && hashHeader(theirs[at].header) !== hashHeader(header))
}

export function encodeOrigin(origin: ShardOrigin): string {
  return encodeEnvelope(originCodec, origin)
}

/** @throws Malformed */
export function decodeOrigin(origin: string): ShardOrigin {
  return decodeEnvelope(originCodec, origin)
}
