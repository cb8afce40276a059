import {
  Epochs,
  hashGenesis,
  hashHeader,
  Malformed,
  Verifier,
  type Committee,
  type Genesis,
  type Hex,
  type SealedHeader,
} from '@psephos/core'
import { RollCall } from '../wire/roll-call.js'
import type { Clock, Link, LinkListener, Logger } from '../host.js'
import { Links } from '../wire/links.js'
import { decodeFrame, encodeFrame, type Message, type MessageOf } from '../wire/messages.js'
import { hashPage, type Page } from './page.js'

const PATIENCE_MS = 5000
const POLL_MS = 200
/** How far past the seal to ask for. An idle or stalled ledger needs none, and a busy one will have moved on. */
const LEADS_MS = [0, 1000, 4000]

export interface FetcherOptions {
  genesis: Genesis
  /** This node's. */
  key: Hex
  clock: Clock
  random(length: number): Uint8Array
  log: Logger
  /** Whom to keep links to, at each epoch that it learns of. */
  onCommittee(committee: Committee): void
}

/** A page that f+1 members vouch for, with the block that it is the state after. */
export interface AgreedPage extends Page {
  block: SealedHeader
}

type Reply = MessageOf<'state'>

/** Fetches the state, a page at a time, from members that may lie (docs/protocol.md, "Snapshots"). */
export class SnapshotFetcher implements LinkListener {
  readonly epochs: Epochs
  readonly #links = new Links()
  /** Those that have said which epoch they are in. */
  readonly #welcomed = new Set<Hex>()
  /** Without it, f+1 keys of a retired committee could hide the later ones, and vouch for any state. */
  readonly #rollCall: RollCall
  readonly #startedUs: number
  /** They are asked last. */
  readonly #failed = new Set<Hex>()
  #onReply: ((member: Hex, reply: Reply) => void) | undefined
  #rotation = 0
  #choices = 0

  constructor(private readonly options: FetcherOptions) {
    this.epochs = new Epochs(options.genesis, new Verifier(hashGenesis(options.genesis)))
    this.#startedUs = options.clock.monotonicUs()
    this.#rollCall = new RollCall(options.clock, options.random, () => {
      for (const { key } of this.epochs.current.members) this.#hello(this.#links.to(key))
    })
  }

  opened(link: Link): void {
    this.#links.add(link)
    this.#hello(link)
  }

  closed(link: Link): void {
    this.#links.remove(link)
  }

  received({ remoteKey }: Link, frame: string): void {
    for (const message of messagesIn(frame)) {
      if (message.type === 'state') this.#onReply?.(remoteKey!, message)
      if (message.type === 'welcome') this.#welcome(remoteKey!, message)
    }
  }

  /** Whether the committee is in office, and enough of it connected to vouch for a page. If not, it has waited a moment. */
  async isInTouch(): Promise<boolean> {
    if (this.#members().length >= this.epochs.current.quorums.oneCorrect) return true
    this.#rollCall.call()
    await new Promise<void>((done) => this.options.clock.after(POLL_MS, done))
    return false
  }

  /** A time to ask for the state of. Each call tries a different distance from the seal. */
  async chooseTime(): Promise<number | undefined> {
    const members = this.#members()
    for (const key of members) this.#hello(this.#links.to(key))
    const replies = new Map<Hex, Reply>()
    const { live, oneCorrect } = this.epochs.current.quorums
    await this.#ask(members, { throughUs: 0, from: '' }, replies, () => replies.size >= live)
    const sealedUs = [...replies.values()].map((reply) => reply.sealedUs).sort((a, b) => b - a)[oneCorrect - 1]
    this.#failed.clear()
    return sealedUs && sealedUs + LEADS_MS[this.#choices++ % LEADS_MS.length]! * 1000
  }

  /** The page that begins at `from`, unless too few members have that snapshot, or answer. */
  async page(throughUs: number, from: string): Promise<AgreedPage | undefined> {
    const { oneCorrect } = this.epochs.current.quorums
    const members = this.#members()
    const question = { throughUs, from }
    const replies = new Map<Hex, Reply>()
    const backersOf = (digest: string | undefined): Hex[] =>
      members.filter((key) => digest !== undefined && replies.get(key)?.page?.digest === digest)
    const agreed = (): string | undefined =>
      [...replies.values()].map(({ page }) => page?.digest).find((digest) => backersOf(digest).length >= oneCorrect)
    const isSettled = (): boolean => agreed() !== undefined && replies.has(members[0]!)

    // Every member is asked for the first page, so that each keeps the snapshot, and can stand in for another.
    const first = from === '' ? members.length : oneCorrect
    await this.#ask(members.slice(0, first), question, replies, isSettled, members[0])
    if (!agreed()) await this.#ask(members.slice(first), question, replies, () => agreed() !== undefined)
    const digest = agreed()
    if (!digest) return undefined
    for (const [key, { page }] of replies) if (page && page.digest !== digest) this.#reportMismatch(key)

    for (const key of backersOf(digest)) {
      if (!replies.get(key)!.page?.contents) await this.#ask([key], question, replies, () => false, key)
      const contents = replies.get(key)!.page?.contents
      if (!contents) continue
      const { block } = contents
      if (this.epochs.isSealed(block) && hashPage(hashHeader(block.header), from, contents) === digest) return contents
      this.#reportMismatch(key)
    }
    return undefined
  }

  #welcome(from: Hex, { changes, time }: MessageOf<'welcome'>): void {
    const { epochs, options } = this
    const count = (key: Hex): void => {
      if (epochs.current.memberOf(key)) this.#rollCall.count(key, epochs.current, this.#startedUs)
    }
    this.#welcomed.add(from)
    if (changes.filter((change) => epochs.follow(change)).length > 0) {
      this.#rollCall.beginEpoch()
      options.onCommittee(epochs.current)
    }
    count(options.key)
    if (time) this.#rollCall.hear(time, epochs)
    // Members that need this node for a quorum may have no time to sign. The link, which has no relay, proves the key.
    else count(from)
  }

  #reportMismatch(key: Hex): void {
    this.#failed.add(key)
    const fields = { code: 'SNAPSHOT_MISMATCH', member: this.epochs.current.memberOf(key)?.name }
    this.options.log.warn(fields, "SNAPSHOT_MISMATCH: a member's copy of the state is not the others', and is not used")
  }

  /** In another order each time, which spreads the work and keeps each one's snapshot in use. */
  #members(): Hex[] {
    if (!this.#rollCall.covers(this.#startedUs)) return []
    const keys = this.epochs.current.members
      .map(({ key }) => key)
      .filter((key) => this.#welcomed.has(key) && this.#links.to(key))
    const sound = keys.filter((key) => !this.#failed.has(key))
    const start = Math.floor(this.#rotation++ / 2) % (sound.length || 1)
    return [...sound.slice(start), ...sound.slice(0, start), ...keys.filter((key) => this.#failed.has(key))]
  }

  /** Gathers replies until it has enough, or all, or has waited too long. `source` is asked for the rows too. */
  #ask(
    members: Hex[],
    { throughUs, from }: { throughUs: number; from: string },
    replies: Map<Hex, Reply>,
    isEnough: () => boolean,
    source?: Hex,
  ): Promise<void> {
    const awaited = new Set(members)
    return new Promise((resolve) => {
      const end = (): void => {
        cancel()
        this.#onReply = undefined
        resolve()
      }
      const cancel = this.options.clock.after(PATIENCE_MS + (from === '' ? LEADS_MS.at(-1)! : 0), () => {
        for (const key of awaited) this.#failed.add(key)
        end()
      })
      this.#onReply = (member, reply) => {
        if (reply.throughUs !== throughUs || reply.from !== from || !awaited.delete(member)) return
        replies.set(member, reply)
        if (!reply.page) this.#failed.add(member)
        if (awaited.size === 0 || isEnough()) end()
      }
      for (const key of members) {
        this.#links.to(key)?.send(encodeFrame([{ type: 'askState', throughUs, from, withRows: key === source }]))
      }
      if (members.length === 0) end()
    })
  }

  #hello(link: Link | undefined): void {
    const { verifier, current } = this.epochs
    const challenge = this.#rollCall.challenge()
    link?.send(encodeFrame([{ type: 'hello', network: verifier.network, epoch: current.epoch, challenge }]))
  }
}

function messagesIn(frame: string): readonly Message[] {
  try {
    return decodeFrame(frame)
  } catch (error) {
    if (error instanceof Malformed) return []
    throw error
  }
}
