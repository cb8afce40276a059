import { codec, decodeEnvelope, encodeEnvelope, signed, type Hex, type Signed } from '@psephos/core'
import { NEARLY_FULL } from '../admission/room.js'
import type { Link } from '../host.js'
import { KEYS } from '../storage/layout.js'
import type { Parts } from './parts.js'

const reportsCodec = codec.list(signed('report'))
/** Further behind than this, a replica's votes would rest on stale state, so it only catches up. */
const BEHIND_WINDOWS = 16

const ADVICE: Record<string, string> = {
  NO_QUORUM: 'NO_QUORUM: too few members are connected for anything to commit',
  BEHIND: 'BEHIND: fetching sealed blocks, and not voting until caught up',
  LOST_STATE: 'LOST_STATE: this disk may have forgotten votes, so the node signs nothing until a seal passes them',
  AHEAD: 'AHEAD: this node has closed a time that the others have yet to reach, and cannot vote until they do',
  NOT_SEALING: 'NOT_SEALING: members are connected, but the ledger has stopped; see which of them are not voting',
  CLOCK_SKEW: "CLOCK_SKEW: this machine's clock disagrees with the ledger's time; check its time server",
  BACKPRESSURE: 'BACKPRESSURE: sealing is behind, so new attempts are refused',
  BLOCK_DAMAGED: 'BLOCK_DAMAGED: the node withholds that block, and works on; check the disk, and restore a backup',
}

/** Whether a replica may sign at all: one that has forgotten what it said must not (docs/protocol.md, "Lost state"). */
export class Readiness {
  /** The host's reason for casting no new votes. */
  suspended: string | undefined
  /** Each member's last close report, to show it should it come back with an older disk. */
  readonly #lastReports = new Map<Hex, Signed<'report'>>()
  readonly #greeted = new Set<Hex>()
  readonly #closedAtStartUs: number
  #checked = false
  #reportsChanged = false
  #announced: string[] = []

  constructor(
    private readonly parts: Parts,
    lostState: boolean,
  ) {
    const stored = parts.storage.get(KEYS.reports)
    for (const report of stored ? decodeEnvelope(reportsCodec, stored) : []) this.keepReport(report)
    this.#closedAtStartUs = Math.max(parts.promises.current.closedUs, parts.archive.sealed.throughUs)
    if (lostState) parts.promises.make({ lostUntilUs: 0 })
  }

  get isMember(): boolean {
    return this.parts.committee.memberOf(this.parts.key) !== undefined
  }

  /** An observer signs nothing, so it has nothing to forget. Its mark stays, and counts should it become a member. */
  get isLost(): boolean {
    return this.isMember && this.parts.promises.current.lostUntilUs !== null
  }

  get isBehind(): boolean {
    return this.parts.time.behindUs > BEHIND_WINDOWS * this.parts.timing.windowMs * 1000
  }

  get maySign(): boolean {
    return this.#checked && !this.isLost && this.isMember
  }

  get isVoting(): boolean {
    return this.obstacle === undefined && !this.parts.time.isAhead
  }

  /** Why no new vote is cast now, if so. */
  get obstacle(): string | undefined {
    if (this.isLost) return 'LOST_STATE'
    if (this.isBehind) return 'BEHIND'
    return this.maySign && this.parts.time.nowUs() !== undefined ? this.suspended : 'STARTING'
  }

  greet(link: Link): void {
    this.parts.send(link, { type: 'greet', yourLastReport: this.#lastReports.get(link.remoteKey!) ?? null })
  }

  greeted(link: Link, yourLastReport: Signed<'report'> | null): void {
    const { key, verifier, promises } = this.parts
    if (this.#checked || !link.remoteKey) return
    this.#greeted.add(link.remoteKey)
    const forgotten = yourLastReport && yourLastReport.statement.throughUs > this.#closedAtStartUs
    if (forgotten && verifier.isSignedBy(yourLastReport, key)) promises.make({ lostUntilUs: 0 })
    this.review()
  }

  /** The members whose greeting it still needs. One may have been lost. */
  get ungreeted(): Hex[] {
    if (this.#checked || !this.isMember) return []
    return this.parts.committee.members
      .map(({ key }) => key)
      .filter((key) => key !== this.parts.key && !this.#greeted.has(key))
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
      this.parts.storage.set(KEYS.reports, encodeEnvelope(reportsCodec, [...this.#lastReports.values()]))
    this.#reportsChanged = false
  }

  review(): void {
    const { committee, promises, archive, time, timing } = this.parts
    this.#checked ||= this.isMember && this.ungreeted.length <= committee.quorums.f
    const { lostUntilUs } = promises.current
    if (lostUntilUs === 0 && this.#checked && time.nowUs() !== undefined) {
      // Whatever it forgot has a timestamp before its peers' time + 2δ, give or take skew.
      promises.make({ lostUntilUs: time.peersNowUs() + (2 * timing.aheadMs + timing.graceMs) * 1000 })
    } else if (lostUntilUs && archive.sealed.throughUs > lostUntilUs) promises.make({ lostUntilUs: null })
    this.#announce()
  }

  conditions(): string[] {
    const { committee, time, room, attendance } = this.parts
    const connected = committee.members.filter(({ key }) => this.parts.linkTo(key)).length
    const isStarting = this.isMember && (!this.#checked || time.nowUs() === undefined)
    const shouldSeal = this.isMember && !isStarting && connected >= committee.quorums.live && !this.isBehind
    const flags = {
      STARTING: isStarting,
      NO_QUORUM: connected < committee.quorums.live,
      BEHIND: this.isBehind || (!this.isMember && this.#isStale()),
      LOST_STATE: this.isLost,
      AHEAD: time.isAhead,
      NOT_SEALING: shouldSeal && attendance.isSealStill,
      CLOCK_SKEW: time.isSkewed,
      BACKPRESSURE: room.fullness > NEARLY_FULL,
      BLOCK_DAMAGED: this.parts.archive.damaged.length > 0,
    }
    const raised = Object.entries(flags).flatMap(([condition, holds]) => (holds ? [condition] : []))
    return this.suspended ? [...raised, this.suspended] : raised
  }

  /** An observer hears no heartbeats, so only its own clock can tell it that it trails. */
  #isStale(): boolean {
    const { clock, archive, timing } = this.parts
    const allowedMs = timing.graceMs + timing.idleMs + BEHIND_WINDOWS * timing.windowMs
    return clock.nowUs() - archive.sealed.throughUs > allowedMs * 1000
  }

  #announce(): void {
    const { log } = this.parts
    const conditions = this.conditions()
    if (conditions.includes('STARTING')) return
    for (const code of conditions) if (!this.#announced.includes(code)) log.warn({ code }, ADVICE[code] ?? code)
    for (const code of this.#announced) if (!conditions.includes(code)) log.info({ cleared: code }, 'condition cleared')
    this.#announced = conditions
  }
}
