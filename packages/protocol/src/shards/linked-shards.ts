import {
  decodeEnvelope,
  encodeEnvelope,
  Epochs,
  sealedHeaderCodec,
  spanOf,
  timeOf,
  type AttemptId,
  type Genesis,
  type Hex,
  type Member,
  type SealedHeader,
} from '@psephos/core'
import type { Context } from '../context.js'
import { decodeOrigin, originIn, SHARDS_KEY, shardsIn, type ShardLink, type Shards } from '../execution/shards.js'
import type { Link } from '../host.js'
import type { SealedState } from '../state/sealed-state.js'
import type { Archive } from '../storage/archive.js'
import { KEYS } from '../storage/layout.js'
import type { Storage } from '../storage/storage.js'
import { CHANGES_AT_ONCE, type MessageOf } from '../wire/messages.js'

/** In idle periods, beyond the grace: how old a seal may be for its shard to count as sealing. */
const LATELY_PERIODS = 4

/** The changes of one shard that are followed, in characters: thousands, for a committee of ten. */
const FOLLOWED_LENGTH = 16 * 1024 * 1024

/** A shard to keep links to. */
export interface ShardPeers {
  name: string
  network: Hex
  genesis: Genesis
  members: readonly Member[]
}

export type ShardsEvent = { type: 'shards'; shards: ShardPeers[] }

/** A shard that this one has a record of, linked or not. */
export interface FollowedShard {
  link: ShardLink
  readonly genesis: Genesis
  readonly epochs: Epochs
  /** Of its changes, as they are stored. */
  length: number
  /** By member, how far it says that it has sealed. */
  readonly sealedUs: Map<Hex, number>
}

interface Needs extends Context {
  storage: Pick<Storage, 'get' | 'set'>
  archive: Pick<Archive, 'sealed' | 'epochs'>
  sealedState: Pick<SealedState, 'get'>
  emit(event: ShardsEvent): void
}

/** Follows the epochs and the sealing of other shards, and tells them of this one's (docs/protocol.md, "Shards"). */
export class LinkedShards {
  readonly #followed = new Map<Hex, FollowedShard>()
  /** By link, then by shard: the latest epoch that the other end says it knows. */
  readonly #known = new WeakMap<Link, Map<Hex, number>>()
  #shards: Shards | undefined
  /** Of the row of links. A renewed origin writes that row again, though its text may stay the same. */
  #version: string | undefined
  #toldUs = -Infinity

  constructor(private readonly needs: Needs) {}

  get name(): string {
    return (this.#shards ?? shardsIn(this.#state)).name
  }

  get all(): FollowedShard[] {
    return [...this.#followed.values()]
  }

  /** Takes up the links in the sealed state. No attempt below a sealed unlink is left to ask the other shard about. */
  refresh(): void {
    const version = this.needs.sealedState.get(SHARDS_KEY)?.version
    if (this.#shards && version === this.#version) return
    this.#version = version
    this.#shards = shardsIn(this.#state)
    for (const link of this.#shards.links) this.#takeUp(link)
    this.announce()
  }

  /** The links have changed, or some shard's members have. */
  announce(): void {
    if (this.#followed.size === 0) return
    const linked = this.needs.peers.isObserver ? [] : this.all.filter(({ link }) => link.isLinked)
    const shards = linked.map(({ link: { name, network }, genesis, epochs }) => ({
      name,
      network,
      genesis,
      members: epochs.current.members,
    }))
    this.needs.emit({ type: 'shards', shards })
    this.#tellAll()
  }

  /** Runs once a window. */
  tick(): void {
    const { clock, timing } = this.needs
    const quietMs = (clock.monotonicUs() - this.#toldUs) / 1000
    if (this.#followed.size > 0 && quietMs > timing.idleMs - timing.windowMs / 2) this.#tellAll()
  }

  /** A link has opened. */
  introduce(link: Link): void {
    const shard = this.all.find(({ epochs }) => epochs.current.memberOf(link.remoteKey))
    if (shard) this.#tell(link, shard.link.network)
  }

  /** Changes prove themselves, so they are taken from anyone: they may be what shows the sender to be a member. */
  hear(link: Link, { network, sealedUs, known, changes }: MessageOf<'shards'>): void {
    const { peers, verifier } = this.needs
    const from = this.#followed.get(network)
    if (!from && !(network === verifier.network && peers.isMember(link))) return
    const hasMoved = changes.filter(([shard, change]) => this.#follow(shard, [change])).length > 0
    const before = this.#known.get(link)
    this.#known.set(link, new Map(known))
    const isMember = !from || from.epochs.current.memberOf(link.remoteKey) !== undefined
    if (from && isMember) from.sealedUs.set(link.remoteKey!, sealedUs)
    if (hasMoved) this.announce()
    const isCatchingUp = known.some(([shard, epoch]) => epoch > (before?.get(shard) ?? -1))
    if (isCatchingUp || !isMember) this.#tell(link, network)
  }

  /** Whether every epoch of its span is the latest known here, and its home can be counted on to decide it. */
  mayVoteOn(attempt: AttemptId): boolean {
    return spanOf(attempt).every(({ network, epoch, committee }, at) => {
      if (network === this.needs.verifier.network) return true
      const shard = this.#followed.get(network)
      const isLatest = shard?.epochs.current.epoch === epoch && shard.epochs.current.hash === committee
      return isLatest && (at > 0 || this.isSealing(shard, timeOf(attempt)))
    })
  }

  /** How far f+1 of its members say that they have sealed. Only one with a record of this shard says anything. */
  sealedUsOf({ epochs: { current }, sealedUs }: FollowedShard): number {
    const claims = current.members.map(({ key }) => sealedUs.get(key) ?? 0)
    return claims.sort((a, b) => b - a)[current.quorums.oneCorrect - 1]!
  }

  isSealing(shard: FollowedShard, timeUs: number): boolean {
    const { graceMs, idleMs } = this.needs.timing
    return this.sealedUsOf(shard) >= timeUs - (graceMs + LATELY_PERIODS * idleMs) * 1000
  }

  get #state(): { get(key: string): string | undefined } {
    return { get: (key) => this.needs.sealedState.get(key)?.value }
  }

  #takeUp(link: ShardLink): void {
    const { verifier, storage } = this.needs
    const { network } = link
    const { genesis, changes } = decodeOrigin(originIn(this.#state, network)!)
    const known = this.#followed.get(network)
    if (known) known.link = link
    else {
      const epochs = new Epochs(genesis, verifier.forShard(network))
      let length = 0
      for (let epoch = 0, stored; (stored = storage.get(KEYS.followed(network, epoch))); epoch++) {
        epochs.follow(decodeEnvelope(sealedHeaderCodec, stored))
        length += stored.length
      }
      this.#followed.set(network, { link, genesis, epochs, length, sealedUs: new Map() })
      verifier.shards.set(network, epochs)
    }
    this.#follow(network, changes)
  }

  /** They are stored, or a restart would have it believe a committee that has left office. */
  #follow(network: Hex, changes: readonly SealedHeader[]): boolean {
    const shard = this.#followed.get(network)
    const before = shard?.length
    for (const change of changes) {
      if (!shard || shard.length > FOLLOWED_LENGTH || !shard.epochs.follow(change)) continue
      const stored = encodeEnvelope(sealedHeaderCodec, change)
      this.needs.storage.set(KEYS.followed(network, change.header.epoch), stored)
      shard.length += stored.length
    }
    return shard?.length !== before
  }

  /** Its own members too, since a shard that is cut off may have told only some of them of its latest epoch. */
  #tellAll(): void {
    const { peers, clock, archive } = this.needs
    this.#toldUs = clock.monotonicUs()
    for (const { current, verifier } of [archive.epochs, ...this.all.map(({ epochs }) => epochs)]) {
      for (const { key } of current.members) {
        const link = key !== peers.key && peers.linkTo(key)
        if (link) this.#tell(link, verifier.network)
      }
    }
  }

  /** Another shard is told nothing of any third. */
  #tell(link: Link, theirs: Hex): void {
    const { peers, archive, verifier } = this.needs
    if (peers.isObserver) return
    const followed = theirs === verifier.network ? this.all : [this.#followed.get(theirs)!]
    const offered = theirs === verifier.network ? followed.map(({ epochs }) => epochs) : [archive.epochs]
    const known = this.#known.get(link)
    const changes = offered.flatMap(({ changes, verifier: { network } }) =>
      changes.slice(known?.get(network) ?? Infinity).map((change) => [network, change] as const),
    )
    peers.send(link, {
      type: 'shards',
      network: verifier.network,
      sealedUs: archive.sealed.throughUs,
      known: followed.map(({ link, epochs }) => [link.network, epochs.current.epoch]),
      changes: changes.slice(0, CHANGES_AT_ONCE),
    })
  }
}
