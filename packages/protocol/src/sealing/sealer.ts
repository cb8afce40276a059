import {
  checkSeal,
  hashHeader,
  isSignedByMember,
  type AttemptId,
  type Header,
  type Hex,
  type Seal,
  type Signed,
  type Bundle,
  type Watermark,
} from '@psephos/core'
import type { Context } from '../context.js'
import type { Archive } from '../storage/archive.js'
import type { Readiness } from '../voting/readiness.js'
import type { Attempts } from '../voting/attempts.js'
import type { Recovery } from '../recovery/recovery.js'
import { DoubtfulNames } from './doubtful-names.js'
import type { Reports, Resolution } from './reports.js'
import type { Checkpointer } from './checkpointer.js'
import { headerOf } from './block.js'

/** How many blocks may be resolved beyond the seal. */
const MAX_UNSEALED_BLOCKS = 32
/** How many windows with attempts in them are resolved side by side. */
const MAX_OPEN_WINDOWS = 32

interface OpenWindow {
  candidates: AttemptId[]
  /** How many of them, from the first, are decided. */
  decided: number
  /** Whether more reports could rule some of them out. */
  isInDoubt: boolean
}

interface Resolved {
  header: Header
  head: Hex
  bundles: Bundle[]
}

interface Needs extends Context {
  archive: Pick<Archive, 'sealed'>
  readiness: Pick<Readiness, 'maySign'>
  attempts: Pick<Attempts, 'get'>
  recovery: Pick<Recovery, 'finish'>
  reports: Pick<Reports, 'beginEpoch' | 'changed' | 'forget' | 'resolve'>
  checkpointer: Pick<Checkpointer, 'adoptBlock' | 'adoptSeal'>
}

/** Turns close reports into blocks, signs them, and adopts each once n-t have (docs/protocol.md, "Sealing"). */
export class Sealer {
  /** Everything up to here is decided, and would be sealed like this. */
  #frontier!: Watermark
  #blocks: Resolved[] = []
  /** The windows past the frontier whose candidates are known, and are being finished. */
  readonly #open = new Map<number, OpenWindow>()
  readonly #askedForLists = new Set<string>()
  /** By height, then by member. */
  readonly #signatures = new Map<number, Map<Hex, Signed<'seal'>>>()
  #signaturesChanged = false
  readonly #doubtful: DoubtfulNames

  constructor(private readonly needs: Needs) {
    this.#doubtful = new DoubtfulNames(needs, (id) => this.#finish(id))
    this.beginEpoch()
  }

  beginEpoch(): void {
    this.needs.reports.beginEpoch()
    this.#frontier = this.needs.archive.sealed
    this.#blocks = []
    this.#open.clear()
    this.#signatures.clear()
    this.stop()
  }

  stop(): void {
    this.#doubtful.forget(Infinity)
  }

  addSignature(signature: Signed<'seal'>): void {
    const { archive, verifier, peers } = this.needs
    const { height, head, throughUs } = signature.statement
    const ahead = height - archive.sealed.height
    if (ahead < 0 || ahead > 2 * MAX_UNSEALED_BLOCKS || throughUs <= archive.sealed.throughUs) return
    const signatures = this.#signatures.get(height) ?? new Map<Hex, Signed<'seal'>>()
    const known = signatures.get(signature.signature.signer)?.statement
    if (
      (known?.head === head && known.throughUs >= throughUs) ||
      !isSignedByMember(signature, peers.committee, verifier)
    )
      return
    this.#signatures.set(height, signatures.set(signature.signature.signer, signature))
    this.#signaturesChanged = true
  }

  /** Runs at the end of every step. */
  advance(): void {
    if (this.#signaturesChanged) this.#adopt()
    if (this.needs.readiness.maySign && (this.needs.reports.changed || this.#open.size > 0)) this.#resolve()
  }

  /** Says again whatever may have been lost. */
  repeat(): void {
    this.#askedForLists.clear()
    this.needs.reports.changed = true
    if (!this.needs.readiness.maySign) return
    for (const { header, head } of this.#blocks.slice(0, -1)) this.#sign({ ...header, head })
    if (this.#frontier.throughUs > this.needs.archive.sealed.throughUs) this.#sign(this.#frontier)
  }

  /** The seal has moved, here or by catching up. */
  sealed(watermark: Watermark): void {
    const { height, head, throughUs } = watermark
    const own = this.#blocks.find(({ header }) => header.height === height)
    if (own && own.head !== head)
      throw new Error(`block ${height} was sealed with contents other than those resolved here`)
    this.#blocks = this.#blocks.filter(({ header }) => header.height > height)
    if (throughUs >= this.#frontier.throughUs) this.#frontier = watermark
    for (const windowUs of this.#open.keys()) if (windowUs <= throughUs) this.#open.delete(windowUs)
    for (const other of this.#signatures.keys()) if (other < height) this.#signatures.delete(other)
    this.#doubtful.forget(throughUs)
    this.needs.reports.forget(throughUs)
    this.needs.reports.changed = true
  }

  #resolve(): void {
    if (this.needs.reports.changed) this.#openWindows()
    const before = this.#frontier
    // The block that changes the membership is its committee's last.
    while (this.#blocks.length < MAX_UNSEALED_BLOCKS && !this.#blocks.at(-1)?.header.nextMembers) {
      if (!this.#advanceFrontier()) break
    }
    if (this.#frontier === before) return
    for (const { header, head } of this.#blocks.slice(0, -1))
      if (header.height > before.height) this.#sign({ ...header, head })
    this.#sign(this.#frontier)
  }

  /** Starts on every closed window at once. One after another, a slow attempt in each would add up without bound. */
  #openWindows(): void {
    const { timing } = this.needs
    this.needs.reports.changed = false
    for (let afterUs = this.#frontier.throughUs, count = 0; count < MAX_OPEN_WINDOWS;) {
      const nextUs = afterUs + timing.windowMs * 1000
      const open = this.#open.get(nextUs)
      if (open?.isInDoubt) this.#narrow(nextUs, open, this.needs.reports.resolve(afterUs))
      const resolution = open ? undefined : this.needs.reports.resolve(afterUs)
      if (resolution?.type === 'empty') {
        afterUs = resolution.throughUs
        continue
      }
      if (resolution?.type === 'lists') this.#askForLists(nextUs, resolution.from)
      else if (resolution) this.#openWindow(nextUs, resolution)
      else if (!open) return
      afterUs = nextUs
      count++
    }
  }

  #openWindow(windowUs: number, { attempts, doubt }: Extract<Resolution, { type: 'candidates' }>): void {
    this.#open.set(windowUs, { candidates: attempts, decided: 0, isInDoubt: doubt !== undefined })
    const doubtful = new Set(doubt?.attempts)
    for (const id of attempts) if (!doubtful.has(id)) this.#finish(id)
    if (!doubt) return
    this.#doubtful.add(windowUs, doubt.attempts)
    this.#askForLists(windowUs, doubt.lacking)
  }

  /** Each resolution holds all that can ever commit, so whatever a later one leaves out needs no finishing. */
  #narrow(windowUs: number, window: OpenWindow, resolution: Resolution | undefined): void {
    if (!resolution) return
    if (resolution.type === 'lists') return this.#askForLists(windowUs, resolution.from)
    const { attempts = [], doubt = undefined } = resolution.type === 'candidates' ? resolution : {}
    const kept = new Set(attempts)
    this.#open.set(windowUs, {
      candidates: window.candidates.filter((id) => kept.has(id)),
      decided: 0,
      isInDoubt: doubt !== undefined,
    })
    this.#doubtful.review(windowUs, kept, new Set(doubt?.attempts))
    if (doubt) this.#askForLists(windowUs, doubt.lacking)
  }

  #finish(id: AttemptId): void {
    const { attempts, recovery, timing } = this.needs
    if (!attempts.get(id)?.certificate) recovery.finish(id, timing.takeoverMs)
  }

  #askForLists(windowUs: number, members: readonly Hex[]): void {
    for (const member of members) {
      const request = `${windowUs} ${member}`
      if (!this.#askedForLists.has(request)) this.needs.peers.sendTo(member, { type: 'fetchList', windowUs })
      this.#askedForLists.add(request)
    }
  }

  #advanceFrontier(): boolean {
    const nextUs = this.#frontier.throughUs + this.needs.timing.windowMs * 1000
    const window = this.#open.get(nextUs)
    if (window) return this.#finishWindow(nextUs, window)
    const resolution = this.needs.reports.resolve(this.#frontier.throughUs)
    if (resolution?.type === 'empty') this.#frontier = { ...this.#frontier, throughUs: resolution.throughUs }
    return resolution?.type === 'empty'
  }

  #finishWindow(throughUs: number, window: OpenWindow): boolean {
    const { attempts, verifier, peers } = this.needs
    for (; window.decided < window.candidates.length; window.decided++) {
      const record = attempts.get(window.candidates[window.decided]!)
      if (record?.certificate?.digest !== null && !record?.bundle) return false
    }
    this.#open.delete(throughUs)
    const bundles = window.candidates.flatMap((id) => attempts.get(id)!.bundle ?? [])
    if (bundles.length === 0) this.#frontier = { ...this.#frontier, throughUs }
    else {
      const header = headerOf(verifier.network, this.#frontier, peers.committee.epoch, throughUs, bundles)
      this.#frontier = { height: header.height, head: hashHeader(header), throughUs }
      this.#blocks.push({ header, head: this.#frontier.head, bundles })
      this.#signaturesChanged = true
    }
    return true
  }

  #sign({ height, head, throughUs }: Watermark): void {
    this.needs.peers.broadcast({
      type: 'seal',
      signature: this.needs.peers.sign({ type: 'seal', height, head, throughUs }),
    })
  }

  #adopt(): void {
    const { archive, checkpointer, verifier } = this.needs
    this.#signaturesChanged = false
    for (let block, seal; (block = this.#blocks[0]) && (seal = this.#sealOf(block.header.height, block.head));) {
      this.needs.counters.blocksSealed++
      checkpointer.adoptBlock({ header: block.header, seal }, block.bundles)
    }
    const seal = this.#sealOf(archive.sealed.height, archive.sealed.head)
    const watermark = seal && checkSeal(seal, this.needs.peers.committee, verifier)
    if (watermark) checkpointer.adoptSeal(watermark, seal)
  }

  /** The n-t signatures on a head that reach furthest. */
  #sealOf(height: number, head: Hex): Seal | undefined {
    const { live } = this.needs.peers.committee.quorums
    const matching = [...(this.#signatures.get(height)?.values() ?? [])].filter(
      ({ statement }) => statement.head === head,
    )
    if (matching.length < live) return undefined
    return matching.sort((a, b) => b.statement.throughUs - a.statement.throughUs).slice(0, live)
  }
}
