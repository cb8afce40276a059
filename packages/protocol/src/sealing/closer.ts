import { isSignedByMember, LIMITS, type AttemptId, type Hash, type Signed } from '@psephos/core'
import type { Cancel, Link } from '../host.js'
import type { Parts } from '../replica/parts.js'
import type { AttemptRecord } from '../voting/attempts.js'
import type { MessageOf } from '../wire/messages.js'
import { hashList } from './reports.js'

/** Closes windows as time passes, and sends the reports and heartbeats that say so (docs/protocol.md, "Sealing"). */
export class Closer {
  /** What this replica reported for each closed window. Fixed once reported, as peers fetch it by its hash. */
  readonly #lists = new Map<number, { attempts: AttemptId[]; hash: Hash }>()
  #lastHeartbeatUs = -Infinity
  #toldSealed = new WeakSet<Link>()
  #cancelTick: Cancel | undefined

  constructor(private readonly parts: Parts) {}

  /** No new commit vote is cast at or below this time. Adopting a seal closes its time too. */
  get closedUs(): number {
    return Math.max(this.parts.promises.current.closedUs, this.parts.archive.sealed.throughUs)
  }

  /** Runs once a window, just after one becomes due to close. */
  tick(): void {
    const { clock, timing, time, readiness, decisions, sealer, catchUp, marks, attempts } = this.parts
    time.tick()
    this.parts.attendance.tick()
    readiness.review()
    for (const member of readiness.ungreeted) this.parts.send(this.parts.linkTo(member), { type: 'greetMe' })
    const closed = this.#close()
    const busy = attempts.windowsThrough(this.closedUs).length > 0
    const quietMs = (clock.monotonicUs() - this.#lastHeartbeatUs) / 1000
    if (closed || busy || quietMs > timing.idleMs + timing.windowMs / 2) {
      this.#heartbeat()
      sealer.repeat()
    }
    marks.free(this.closedUs)
    decisions.tick()
    catchUp.tick()
    this.#toldSealed = new WeakSet()
    const spanUs = timing.windowMs * 1000
    const pastDueUs = ((time.nowUs() ?? clock.nowUs()) - timing.graceMs * 1000) % spanUs
    this.#cancelTick = clock.after(time.waitMs(spanUs - pastDueUs) + 1, () => this.tick())
  }

  stop(): void {
    this.#cancelTick?.()
  }

  /** A link has opened, or its member has just started or joined. */
  introduce(link: Link): void {
    if (!this.parts.isMember(link)) return
    this.parts.send(link, this.#newHeartbeat(null))
    this.parts.readiness.greet(link)
    // After a partition or a restart, sealing goes on at the next tick, not the next idle one.
    this.#lastHeartbeatUs = -Infinity
  }

  hear(link: Link, heartbeat: MessageOf<'heartbeat'>): void {
    const { time, committee, verifier, sealer, readiness, key } = this.parts
    const member = link.remoteKey!
    const { report } = heartbeat
    if (member !== key) time.hear(member, heartbeat)
    this.parts.attendance.hear(member, heartbeat)
    if (report?.signature.signer !== member || !isSignedByMember(report, committee, verifier)) return
    readiness.keepReport(report)
    sealer.reports.add(member, report.statement)
    for (const [windowUs, hash] of report.statement.windows) {
      const own = this.#lists.get(windowUs)
      if (member === key && own?.hash === hash) sealer.reports.addOwnList(own.attempts, hash)
    }
  }

  /** For a member that asks about what is sealed here, so that it catches up. Once a tick is enough. */
  tellSealed(link: Link): void {
    if (!this.#toldSealed.has(link)) this.parts.send(link, this.#newHeartbeat(null))
    this.#toldSealed.add(link)
  }

  serveList(link: Link, windowUs: number): void {
    const list = this.#lists.get(windowUs)
    if (list) this.parts.send(link, { type: 'list', attempts: list.attempts })
  }

  forget(throughUs: number): void {
    for (const windowUs of this.#lists.keys()) if (windowUs <= throughUs) this.#lists.delete(windowUs)
  }

  #close(): boolean {
    const { time, timing, readiness, attempts, sealer, promises, voter } = this.parts
    const nowUs = time.nowUs()
    if (!readiness.maySign || nowUs === undefined) return false
    const gridOf = (timeUs: number, spanMs: number): number => timeUs - (timeUs % (spanMs * 1000))
    const dueUs = gridOf(Math.floor(nowUs) - timing.graceMs * 1000, timing.windowMs)
    const { closedUs } = this
    const windows = attempts.windowsThrough(dueUs)
    const wanted =
      windows.length > 0 || sealer.reports.hasAttemptsAfter(closedUs) || gridOf(dueUs, timing.idleMs) > closedUs
    if (dueUs <= closedUs || !wanted) return false

    promises.make({ closedUs: dueUs })
    readiness.storeReports()
    for (const windowUs of windows) {
      if (windowUs > closedUs)
        for (const record of attempts.inWindow(windowUs)) if (record.task) voter.abortLate(record)
    }
    return true
  }

  #heartbeat(): void {
    this.#lastHeartbeatUs = this.parts.clock.monotonicUs()
    this.parts.broadcast(this.#newHeartbeat(this.parts.readiness.maySign ? this.#report() : null))
  }

  #newHeartbeat(report: Signed<'report'> | null): MessageOf<'heartbeat'> {
    return {
      type: 'heartbeat',
      voting: this.parts.readiness.isVoting,
      ...this.parts.time.tell(),
      sealedUs: this.parts.archive.sealed.throughUs,
      report,
    }
  }

  #report(): Signed<'report'> {
    const windows: [number, Hash][] = []
    let throughUs = this.closedUs
    for (const windowUs of this.parts.attempts.windowsThrough(throughUs)) {
      const list = this.#listOf(windowUs)
      if (!list || windows.push([windowUs, list.hash]) < LIMITS.reportWindows) continue
      throughUs = windowUs
      break
    }
    return this.parts.sign({ type: 'report', fromUs: this.parts.archive.sealed.throughUs, throughUs, windows })
  }

  /** The attempts that it voted to commit, even conditionally, and has not seen aborted, or knows committed. */
  #listOf(windowUs: number): { hash: Hash } | undefined {
    const isFor = (record: AttemptRecord): boolean =>
      record.vote?.type === 'commit' || this.parts.conditions.isPending(record)
    if (!this.#lists.has(windowUs)) {
      const attempts = this.parts.attempts
        .inWindow(windowUs)
        .filter((record) => (record.certificate ? record.certificate.digest !== null : isFor(record)))
        .map(({ id }) => id)
        .sort()
      if (attempts.length > 0) this.#lists.set(windowUs, { attempts, hash: hashList(attempts) })
    }
    return this.#lists.get(windowUs)
  }
}
