import { statementCodec, type Hex, type Statement, type StatementOf } from '@psephos/core'
import { Violation } from './violation.js'

export interface Testimony {
  attempt: string
  epoch: number
  votes: Map<Hex, StatementOf<'commit' | 'abort'>>
  /** By view and signer. */
  logged: Map<number, Map<Hex, StatementOf<'logged'>>>
  prepared: Map<number, Map<Hex, StatementOf<'prepare'>>>
  /** By signer, the latest view that it entered with no lock. */
  unlocked: Map<Hex, StatementOf<'unlocked'>>
}

type Envelope = [
  format: number,
  trees: [size: number, indices: number[], statements: unknown[]][],
  signatures: [tree: number, signer: Hex, epoch: number, value: string][],
]

const WITNESSED = /"(commit|abort|logged|unlocked|prepare|seal|absent)"/

/** Keeps every statement that a correct replica ever let out, read straight from the frames. */
export class Witness {
  /** By epoch and attempt: a statement means nothing under another committee. */
  readonly attempts = new Map<string, Testimony>()
  readonly seals: { signer: Hex; seal: StatementOf<'seal'> }[] = []
  readonly absences: StatementOf<'absent'>[] = []
  #lastFrame = ''

  constructor(private readonly nameOf: (key: Hex) => string) {}

  hear(speaker: Hex, frame: string): void {
    if (frame === this.#lastFrame) return
    this.#lastFrame = frame
    if (!frame.includes(speaker) || !WITNESSED.test(frame)) return
    const [, trees, signatures] = JSON.parse(frame) as Envelope
    for (const [tree, signer, epoch] of signatures) {
      if (signer !== speaker) continue
      for (const written of trees[tree]![2]) this.#note(signer, epoch, statementCodec.read(written, undefined))
    }
  }

  #note(signer: Hex, epoch: number, statement: Statement): void {
    if (statement.type === 'seal') this.seals.push({ signer, seal: statement })
    if (statement.type === 'absent') this.absences.push(statement)
    if (statement.type === 'commit' || statement.type === 'abort') this.#noteVote(signer, epoch, statement)
    if (statement.type === 'logged') this.#noteLogged(signer, epoch, statement)
    if (statement.type === 'unlocked') this.#noteUnlocked(signer, epoch, statement)
    if (statement.type === 'prepare') this.#notePrepare(signer, epoch, statement)
  }

  #testimonyOn(epoch: number, { attempt }: { attempt: string }): Testimony {
    const subject = `${epoch} ${attempt}`
    let testimony = this.attempts.get(subject)
    if (testimony) return testimony
    testimony = { attempt, epoch, votes: new Map(), logged: new Map(), prepared: new Map(), unlocked: new Map() }
    this.attempts.set(subject, testimony)
    return testimony
  }

  #noteVote(signer: Hex, epoch: number, statement: StatementOf<'commit' | 'abort'>): void {
    const { votes } = this.#testimonyOn(epoch, statement)
    const earlier = votes.get(signer)
    if (!earlier) votes.set(signer, statement)
    else if (JSON.stringify(earlier) !== JSON.stringify(statement)) this.#contradicts(signer, earlier, statement)
  }

  #noteLogged(signer: Hex, epoch: number, statement: StatementOf<'logged'>): void {
    const testimony = this.#testimonyOn(epoch, statement)
    const inView = testimony.logged.get(statement.view) ?? new Map<Hex, StatementOf<'logged'>>()
    const earlier = inView.get(signer)
    if (earlier && earlier.digest !== statement.digest) this.#contradicts(signer, earlier, statement)
    for (const other of testimony.logged.values()) {
      const before = other.get(signer)
      if (before && before.view < statement.view && statement.view < before.current)
        this.#contradicts(signer, before, statement)
    }
    const unlocked = testimony.unlocked.get(signer)
    if (unlocked && statement.view < unlocked.current) this.#contradicts(signer, unlocked, statement)
    // An old entry can be heard again, as part of an election.
    if (earlier && earlier.current > statement.current) return
    testimony.logged.set(statement.view, inView.set(signer, statement))
  }

  #noteUnlocked(signer: Hex, epoch: number, statement: StatementOf<'unlocked'>): void {
    const { logged, unlocked } = this.#testimonyOn(epoch, statement)
    for (const [view, inView] of logged)
      if (view < statement.current && inView.has(signer)) this.#contradicts(signer, inView.get(signer)!, statement)
    if (statement.current > (unlocked.get(signer)?.current ?? 0)) unlocked.set(signer, statement)
  }

  #notePrepare(signer: Hex, epoch: number, statement: StatementOf<'prepare'>): void {
    const { logged, prepared } = this.#testimonyOn(epoch, statement)
    const inView = prepared.get(statement.view) ?? new Map<Hex, StatementOf<'prepare'>>()
    const earlier = inView.get(signer) ?? (statement.view === 1 ? logged.get(0)?.get(signer) : undefined)
    if (earlier && earlier.digest !== statement.digest) this.#contradicts(signer, earlier, statement)
    prepared.set(statement.view, inView.set(signer, statement))
  }

  #contradicts(signer: Hex, earlier: Statement, later: Statement): never {
    const said = `${JSON.stringify(earlier)}, then ${JSON.stringify(later)}`
    throw new Violation('double-vote', `${this.nameOf(signer)} signed ${said}`)
  }
}
