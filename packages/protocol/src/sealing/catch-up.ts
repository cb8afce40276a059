import {
  checkSeal,
  isBundleValid,
  decodeEnvelope,
  hashHeader,
  isSealedBy,
  Malformed,
  type Hex,
  type SealedHeader,
  type Bundle,
} from '@psephos/core'
import type { Link } from '../host.js'
import type { Context } from '../context.js'
import type { Archive } from '../storage/archive.js'
import type { ReplicaTime } from '../time/replica-time.js'
import type { FloodBudgets } from '../admission/floods.js'
import type { Downloads } from '../admission/downloads.js'
import type { Readiness } from '../voting/readiness.js'
import type { Checkpointer } from './checkpointer.js'
import type { StateHashes } from './state-hashes.js'
import type { SealingEvent } from './events.js'
import { chunkCodec } from '../storage/block-rows.js'
import type { BlockPiece, MessageOf } from '../wire/messages.js'
import { headerOf } from './block.js'

/** One reply stops growing at this many characters. */
const REPLY_LENGTH = 1024 * 1024
/** A peer that has sent nothing for this many ticks gives way to the next. */
const PATIENCE_TICKS = 4
/** So does one that has had this many, as a reply can be padded to look full. */
const TURN_TICKS = 16

interface Needs extends Context {
  archive: Pick<Archive, 'sealed' | 'prunedHeight' | 'block' | 'encodedChunk' | 'epochs'>
  time: Pick<ReplicaTime, 'heardFrom'>
  floods: Pick<FloodBudgets, 'excuse'>
  downloads: Pick<Downloads, 'lastHeightFor'>
  readiness: Pick<Readiness, 'maySign' | 'isBehind'>
  checkpointer: Pick<Checkpointer, 'adoptSeal' | 'adoptBlock'>
  stateHashes: Pick<StateHashes, 'claim'>
  emit(event: SealingEvent): void
}

/** Fetches sealed blocks from peers that may lie, and serves them to others (docs/protocol.md, "Catching up"). */
export class CatchUp {
  #source: { key: Hex; silentTicks: number } | undefined
  /** The next block, as far as its chunks have come from the current source. */
  #partial: { block: SealedHeader; chunks: number; size: number; bundles: Bundle[] } | undefined
  #turn = 0
  #turnTicks = 0
  /** Turns that have run out since the last block came. Each makes the next longer, so any block fits in one. */
  #overruns = 0
  /** Who has pruned the block at this height, and how often it has heard so. */
  #pruned = { height: 0, by: new Set<Hex>(), replies: 0 }
  /** The seals that peers claimed at this tick and the one before. */
  #claimed: Map<Hex, number>[] = []
  #lastSeal = { throughUs: 0, ticksAgo: 0 }

  constructor(private readonly needs: Needs) {}

  tick(): void {
    const { archive, time, readiness, timing, peers } = this.needs
    const { throughUs } = archive.sealed
    const others = peers.committee.members
      .map((member) => member.key)
      .filter((other) => other !== peers.key && this.needs.peers.linkTo(other))
    const claimedEarlier = this.#claimed[1]
    this.#claimed = [
      new Map(others.map((peer) => [peer, time.heardFrom(peer)?.sealedUs ?? 0])),
      ...this.#claimed.slice(0, 1),
    ]
    this.#lastSeal = { throughUs, ticksAgo: throughUs === this.#lastSeal.throughUs ? this.#lastSeal.ticksAgo + 1 : 0 }
    if (this.#source && this.needs.peers.linkTo(this.#source.key) && ++this.#source.silentTicks < PATIENCE_TICKS) {
      if (++this.#turnTicks < TURN_TICKS * (1 + this.#overruns)) return
      this.#overruns++
    }
    this.#turnTicks = 0

    // A peer is often a moment ahead. Only one that stays ahead has something that will not come by itself.
    // A seal that stands still has waited already: a member may be giving its signature only to the others.
    const isWaiting = this.#lastSeal.ticksAgo >= 2
    const claims = isWaiting || !readiness.maySign || readiness.isBehind ? this.#claimed[0] : claimedEarlier
    const ahead = others.filter((peer) => (claims?.get(peer) ?? 0) > throughUs)
    const stalled = this.#lastSeal.ticksAgo * timing.windowMs > 2 * timing.idleMs
    const sources = stalled || this.needs.peers.isObserver ? others : ahead
    this.#drop()
    if (sources.length > 0) this.#ask(sources[this.#turn++ % sources.length]!)
  }

  serve(link: Link, { height, chunk }: MessageOf<'sync'>): void {
    const { archive } = this.needs
    const lastHeight = this.needs.downloads.lastHeightFor(link.remoteKey)
    if (height > lastHeight + 1) return
    if (height <= archive.prunedHeight) return this.needs.peers.send(link, { type: 'pruned', height })
    const pieces: BlockPiece[] = []
    let length = 0
    for (let next = height, firstChunk = chunk; length < REPLY_LENGTH; next++, firstChunk = 0) {
      const stored = next <= lastHeight && archive.block(next)
      if (!stored) break
      const chunks: string[] = []
      for (let at = firstChunk; at < stored.chunkStarts.length && length < REPLY_LENGTH; at++) {
        const encoded = archive.encodedChunk(next, at)
        if (encoded === undefined)
          return this.needs.peers.send(link, { type: 'blocks', pieces, seal: null, more: false })
        chunks.push(encoded)
        length += encoded.length
      }
      pieces.push({ block: stored, firstChunk, chunks })
    }
    const more = length >= REPLY_LENGTH
    this.needs.peers.send(link, { type: 'blocks', pieces, seal: more ? null : archive.sealed.seal, more })
    // An observer hears no broadcasts.
    if (!this.needs.peers.isMember(link)) this.needs.peers.send(link, this.needs.stateHashes.claim)
  }

  receive(link: Link, { pieces, seal, more }: MessageOf<'blocks'>): void {
    const source = this.#source
    if (!source || source.key !== link.remoteKey) return
    const fresh = pieces.filter(({ block }) => block.header.height > this.needs.archive.sealed.height)
    if (!fresh.every((piece) => this.#take(piece))) return this.#drop()
    const watermark = seal && checkSeal(seal, this.needs.peers.committee, this.needs.verifier)
    if (watermark) this.needs.checkpointer.adoptSeal(watermark, seal)
    // A source that sends less than it could loses its turn.
    const length = pieces.flatMap(({ chunks }) => chunks).reduce((sum, chunk) => sum + chunk.length, 0)
    this.needs.floods.excuse(length)
    if (more && fresh.length > 0 && length >= REPLY_LENGTH) this.#ask(source.key)
    else this.#drop()
  }

  hearPruned(link: Link, height: number): void {
    const { archive, peers } = this.needs
    if (this.#source?.key !== link.remoteKey || height !== archive.sealed.height + 1) return
    this.#drop()
    if (this.#pruned.height !== height) this.#pruned = { height, by: new Set(), replies: 0 }
    const { n, live, oneCorrect } = peers.committee.quorums
    // Asking in turn, it has by now been to any member that still has the block.
    const isEveryone = this.#pruned.by.add(link.remoteKey!).size >= Math.max(oneCorrect, live - 1)
    if (++this.#pruned.replies > n && isEveryone) this.needs.emit({ type: 'stranded' })
  }

  #ask(key: Hex): void {
    const height = this.needs.archive.sealed.height + 1
    if (this.#partial?.block.header.height !== height) this.#partial = undefined
    this.#source = { key, silentTicks: 0 }
    this.needs.peers.sendTo(key, { type: 'sync', height, chunk: this.#partial?.chunks ?? 0 })
  }

  #drop(): void {
    this.#source = undefined
    this.#partial = undefined
  }

  /** False if the piece is not the next part of the sealed chain. */
  #take({ block, firstChunk, chunks }: BlockPiece): boolean {
    const { archive, verifier, checkpointer, counters, peers } = this.needs
    if (firstChunk === 0) {
      if (!isSealedBy(block, peers.committee, verifier)) return false
      this.#partial = { block, chunks: 0, size: 0, bundles: [] }
    }
    const partial = this.#partial
    if (partial?.chunks !== firstChunk || partial.block.header.previous !== archive.sealed.head) return false
    const { header } = partial.block
    for (const chunk of chunks) {
      const bundles = this.#check(chunk)
      for (const { effects } of bundles ?? []) partial.size += effects.length
      if (!bundles?.length || partial.size > header.size) return false
      partial.bundles.push(...bundles)
      partial.chunks++
    }
    if (partial.size < header.size) return true
    const rebuilt = headerOf(verifier.network, archive.sealed, peers.committee.epoch, header.throughUs, partial.bundles)
    if (hashHeader(rebuilt) !== hashHeader(header)) return false
    this.#partial = undefined
    this.#overruns = 0
    counters.blocksFetched++
    checkpointer.adoptBlock(partial.block, partial.bundles)
    return true
  }

  /** Signatures lie outside a block's hash, so each is checked: what is kept here must convince others too. */
  #check(chunk: string): readonly Bundle[] | undefined {
    try {
      const bundles = decodeEnvelope(chunkCodec, chunk)
      const { archive, peers } = this.needs
      // Only members are told of other shards' epochs.
      return bundles.every((bundle) => isBundleValid(bundle, archive.epochs, peers.isObserver)) ? bundles : undefined
    } catch (error) {
      if (error instanceof Malformed) return undefined
      throw error
    }
  }
}
