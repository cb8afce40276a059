import { codec, decodeEnvelope, encodeEnvelope, signed, type Hex, type Signed } from '@psephos/core'
import type { Link } from '../host.js'
import { KEYS } from '../storage/layout.js'
import type { Context } from '../context.js'
import type { Storage } from '../storage/storage.js'
import type { Archive } from '../storage/archive.js'
import type { Promises } from '../storage/promises.js'
import type { ReplicaTime } from '../time/replica-time.js'
import type { MessageOf } from '../wire/messages.js'

const reportsCodec = codec.list(signed('report'))
/** Further behind than this, a replica's votes would rest on stale state, so it only catches up. */
export const BEHIND_WINDOWS = 16

/** What the host can tell of the disk: that it is the one that this key last ran on, that it is not, or neither. */
export type DiskOrigin = 'latest' | 'lost' | 'unknown'

interface Needs extends Context {
  storage: Pick<Storage, 'get' | 'set'>
  archive: Pick<Archive, 'sealed'>
  promises: Pick<Promises, 'closedUs' | 'make' | 'current'>
  time: Pick<ReplicaTime, 'behindUs' | 'nowUs' | 'isAhead' | 'peersNowUs'>
}

/** Whether a replica may sign at all: one that has forgotten what it said must not (docs/protocol.md, "Lost state"). */
export class Readiness {
  /** The host's reason for casting no new votes. */
  suspended: string | undefined
  /** Each member's last close report, to show it should it come back with an older disk. */
  readonly #lastReports = new Map<Hex, Signed<'report'>>()
  /** The members that have greeted it, and whether each was sure of its own disk. */
  readonly #greeted = new Map<Hex, boolean>()
  readonly #closedAtStartUs: number
  #checked = false
  #reportsChanged = false

  constructor(
    private readonly needs: Needs,
    private readonly origin: DiskOrigin,
  ) {
    const stored = needs.storage.get(KEYS.reports)
    for (const report of stored ? decodeEnvelope(reportsCodec, stored) : []) this.keepReport(report)
    this.#closedAtStartUs = needs.promises.closedUs
    if (origin === 'lost') needs.promises.make({ lostUntilUs: 0 })
  }

  /** An observer signs nothing, so it has nothing to forget. Its mark stays, and counts should it become a member. */
  get isLost(): boolean {
    return !this.needs.peers.isObserver && this.needs.promises.current.lostUntilUs !== null
  }

  get isBehind(): boolean {
    return this.needs.time.behindUs > BEHIND_WINDOWS * this.needs.timing.windowMs * 1000
  }

  get isStarting(): boolean {
    return !this.needs.peers.isObserver && (!this.#checked || this.needs.time.nowUs() === undefined)
  }

  get maySign(): boolean {
    return this.#checked && !this.isLost && !this.needs.peers.isObserver
  }

  get isVoting(): boolean {
    return this.obstacle === undefined && !this.needs.time.isAhead
  }

  /** Why no new vote is cast now, if so. */
  get obstacle(): string | undefined {
    if (this.isLost) return 'LOST_STATE'
    if (this.isBehind) return 'BEHIND'
    return this.maySign && this.needs.time.nowUs() !== undefined ? this.suspended : 'STARTING'
  }

  greet(link: Link): void {
    const yourLastReport = this.#lastReports.get(link.remoteKey!) ?? null
    this.needs.peers.send(link, { type: 'greet', yourLastReport, isSure: !this.isLost && !this.isDiskInDoubt })
  }

  greeted(link: Link, { yourLastReport, isSure = false }: MessageOf<'greet'>): void {
    const { verifier, promises, peers } = this.needs
    if (this.#checked || !link.remoteKey) return
    this.#greeted.set(link.remoteKey, isSure)
    const forgotten = yourLastReport && yourLastReport.statement.throughUs > this.#closedAtStartUs
    if (forgotten && verifier.isSignedBy(yourLastReport, peers.key)) promises.make({ lostUntilUs: 0 })
    this.review()
  }

  /** The members whose greeting it still needs. One may have been lost. */
  get ungreeted(): Hex[] {
    if (this.#checked || this.needs.peers.isObserver) return []
    return this.needs.peers.committee.members
      .map(({ key }) => key)
      .filter((key) => key !== this.needs.peers.key && !this.#greeted.has(key))
  }

  keepReport(report: Signed<'report'>): void {
    const { signer } = report.signature
    if (report.statement.throughUs <= (this.#lastReports.get(signer)?.statement.throughUs ?? 0)) return
    this.#lastReports.set(signer, report)
    this.#reportsChanged = true
  }

  /** Rides on a write that is being made anyway. */
  storeReports(): void {
    if (this.#reportsChanged)
      this.needs.storage.set(KEYS.reports, encodeEnvelope(reportsCodec, [...this.#lastReports.values()]))
    this.#reportsChanged = false
  }

  review(): void {
    const { promises, archive, time, timing, peers } = this.needs
    if (!this.#checked && !peers.isObserver) this.#check()
    const { lostUntilUs } = promises.current
    const peersUs = lostUntilUs === 0 && this.#checked ? time.peersNowUs() : undefined
    if (peersUs !== undefined) {
      // Whatever it forgot has a timestamp before its peers' time + 2δ, give or take skew.
      promises.make({ lostUntilUs: peersUs + (2 * timing.aheadMs + timing.graceMs) * 1000 })
    } else if (lostUntilUs && archive.sealed.throughUs > lostUntilUs) promises.make({ lostUntilUs: null })
  }

  /** Whether it waits for every member, as it and one that was long away could otherwise fork the chain. */
  get isDiskInDoubt(): boolean {
    const { canSpareOne, toleratesForgetting } = this.needs.peers.committee.quorums
    return !this.#checked && this.origin === 'unknown' && canSpareOne && !toleratesForgetting
  }

  #check(): void {
    const { promises, peers } = this.needs
    const { members, quorums } = peers.committee
    const { isDiskInDoubt } = this
    if (members.length - this.ungreeted.length < (isDiskInDoubt ? quorums.n : quorums.live)) return
    this.#checked = true
    // No report shows the votes of its last moments. So if the others can seal without it, it lets them.
    const sure = members.filter(({ key }) => this.#greeted.get(key))
    if (isDiskInDoubt && sure.length >= quorums.live) promises.make({ lostUntilUs: 0 })
  }
}
