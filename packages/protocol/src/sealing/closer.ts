import { isSignedByMember, LIMITS, type AttemptId, type Hash, type Hex, type Signed } from '@psephos/core'
import type { Link } from '../host.js'
import type { Context } from '../context.js'
import type { Archive } from '../storage/archive.js'
import type { Promises } from '../storage/promises.js'
import type { ReplicaTime } from '../time/replica-time.js'
import type { Readiness } from '../voting/readiness.js'
import type { Attempts } from '../voting/attempts.js'
import type { Voter } from '../voting/voter.js'
import type { Life } from '../voting/life.js'
import type { MessageOf } from '../wire/messages.js'
import { hashList, type Reports } from './reports.js'

const MAY_COMMIT: Life['stage'][] = ['conditional', 'prepared', 'certified', 'committed']

interface Needs extends Context {
  archive: Pick<Archive, 'sealed'>
  promises: Pick<Promises, 'closedUs' | 'make'>
  time: Pick<ReplicaTime, 'waitMs' | 'nowUs' | 'tell'>
  readiness: Pick<Readiness, 'greet' | 'keepReport' | 'maySign' | 'storeReports' | 'isVoting'>
  attempts: Pick<Attempts, 'windowsThrough' | 'inWindow'>
  voter: Pick<Voter, 'abortLate'>
  reports: Pick<Reports, 'add' | 'addOwnList' | 'hasAttemptsAfter'>
}

/** Closes windows as time passes, and sends the reports and heartbeats that say so (docs/protocol.md, "Sealing"). */
export class Closer {
  /** What this replica reported for each closed window. Fixed once reported, as peers fetch it by its hash. */
  readonly #lists = new Map<number, { attempts: AttemptId[]; hash: Hash }>()
  #lastHeartbeatUs = -Infinity
  #toldSealed = new WeakSet<Link>()

  constructor(private readonly needs: Needs) {}

  /** Closes what is due, and gives whether it sent a report. */
  tick(): boolean {
    const { clock, timing, attempts, promises } = this.needs
    this.#toldSealed = new WeakSet()
    const closed = this.#close()
    const busy = attempts.windowsThrough(promises.closedUs).length > 0
    const quietMs = (clock.monotonicUs() - this.#lastHeartbeatUs) / 1000
    if (!closed && !busy && quietMs <= timing.idleMs + timing.windowMs / 2) return false
    this.#heartbeat()
    return true
  }

  /** Until just after the next window is due to close. */
  get nextTickMs(): number {
    const { clock, time, timing } = this.needs
    const spanUs = timing.windowMs * 1000
    return time.waitMs(spanUs - (((time.nowUs() ?? clock.nowUs()) - timing.graceMs * 1000) % spanUs)) + 1
  }

  /** A link has opened, or its member has just started or joined. */
  introduce(link: Link): void {
    if (!this.needs.peers.isMember(link)) return
    this.needs.peers.send(link, this.#newHeartbeat(null))
    this.needs.readiness.greet(link)
    // After a partition or a restart, sealing goes on at the next tick, not the next idle one.
    this.#lastHeartbeatUs = -Infinity
  }

  hear(member: Hex, report: Signed<'report'> | null): void {
    const { verifier, reports, readiness, peers } = this.needs
    if (report?.signature.signer !== member || !isSignedByMember(report, peers.committee, verifier)) return
    readiness.keepReport(report)
    reports.add(member, report.statement)
    for (const [windowUs, hash] of report.statement.windows) {
      const own = this.#lists.get(windowUs)
      if (member === peers.key && own?.hash === hash) reports.addOwnList(own.attempts, hash)
    }
  }

  /** For a member that asks about what is sealed here, so that it catches up. Once a tick is enough. */
  tellSealed(link: Link): void {
    if (!this.#toldSealed.has(link)) this.needs.peers.send(link, this.#newHeartbeat(null))
    this.#toldSealed.add(link)
  }

  serveList(link: Link, windowUs: number): void {
    const list = this.#lists.get(windowUs)
    if (list) this.needs.peers.send(link, { type: 'list', attempts: list.attempts })
  }

  forget(throughUs: number): void {
    for (const windowUs of this.#lists.keys()) if (windowUs <= throughUs) this.#lists.delete(windowUs)
  }

  #close(): boolean {
    const { time, timing, readiness, attempts, reports, promises, voter } = this.needs
    const nowUs = time.nowUs()
    if (!readiness.maySign || nowUs === undefined) return false
    const gridOf = (timeUs: number, spanMs: number): number => timeUs - (timeUs % (spanMs * 1000))
    const dueUs = gridOf(Math.floor(nowUs) - timing.graceMs * 1000, timing.windowMs)
    const { closedUs } = promises
    const windows = attempts.windowsThrough(dueUs)
    const wanted = windows.length > 0 || reports.hasAttemptsAfter(closedUs) || gridOf(dueUs, timing.idleMs) > closedUs
    if (dueUs <= closedUs || !wanted) return false

    promises.make({ closedUs: dueUs })
    readiness.storeReports()
    for (const windowUs of windows) {
      if (windowUs > closedUs)
        for (const record of attempts.inWindow(windowUs)) if (record.own.stage === 'queued') voter.abortLate(record)
    }
    return true
  }

  #heartbeat(): void {
    this.#lastHeartbeatUs = this.needs.clock.monotonicUs()
    this.needs.peers.broadcast(this.#newHeartbeat(this.needs.readiness.maySign ? this.#report() : null))
  }

  #newHeartbeat(report: Signed<'report'> | null): MessageOf<'heartbeat'> {
    return {
      type: 'heartbeat',
      voting: this.needs.readiness.isVoting,
      ...this.needs.time.tell(),
      sealedUs: this.needs.archive.sealed.throughUs,
      report,
    }
  }

  #report(): Signed<'report'> {
    const windows: [number, Hash][] = []
    let throughUs = this.needs.promises.closedUs
    for (const windowUs of this.needs.attempts.windowsThrough(throughUs)) {
      const list = this.#listOf(windowUs)
      if (!list || windows.push([windowUs, list.hash]) < LIMITS.reportWindows) continue
      throughUs = windowUs
      break
    }
    return this.needs.peers.sign({ type: 'report', fromUs: this.needs.archive.sealed.throughUs, throughUs, windows })
  }

  /** The attempts that it voted to commit, even conditionally, and has not seen aborted, or knows committed. */
  #listOf(windowUs: number): { hash: Hash } | undefined {
    if (!this.#lists.has(windowUs)) {
      const attempts = this.needs.attempts
        .inWindow(windowUs)
        .filter(({ life }) => MAY_COMMIT.includes(life.stage))
        .map(({ id }) => id)
        .sort()
      if (attempts.length > 0) this.#lists.set(windowUs, { attempts, hash: hashList(attempts) })
    }
    return this.#lists.get(windowUs)
  }
}
