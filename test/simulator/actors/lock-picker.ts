import { keyOf, type AttemptId, type Vote } from '@psephos/core'
import { decodeFrame, type Message, type MessageOf } from '@psephos/protocol'
import type { Cluster } from '../cluster.js'
import type { Forger } from './forger.js'
import { ABORT, voteFor } from './plotter.js'

/** A bad leader where there are locks. It tries to have replicas prepare what a lock forbids. */
export class LockPicker {
  /** The sets of votes that it has overheard. */
  readonly #votes = new Map<AttemptId, (readonly Vote[])[]>()

  constructor(
    private readonly cluster: Cluster,
    private readonly forger: Forger,
  ) {
    let last = ''
    cluster.eavesdroppers.push((frame, from) => {
      if (frame === last || from.tamper || !frame.includes('["log"') || !this.#isWhole((last = frame))) return
      for (const message of decodeFrame(frame)) {
        if (message.type !== 'log' || message.votes.length === 0) continue
        this.#votes.set(message.attempt, [...(this.#votes.get(message.attempt) ?? []).slice(-3), message.votes])
      }
    })
  }

  /** Each peer is shown one or two proposals, with locks left out or passed over, or none at all. */
  propose(proposal: MessageOf<'propose'>): Message[] {
    const { cluster, forger } = this
    const random = cluster.jitter
    const { attempt, view, entries } = proposal
    const { epoch } = entries[0]!.signature
    const isOther = ({ signature }: Pick<Vote, 'signature'>) => signature.signer !== keyOf(forger.key)
    cluster.reach('locks with a bad leader')
    const own = forger.sign({ type: 'unlocked', attempt, current: view }, epoch)
    const others = entries.filter(isOther)
    const unlocked = others.filter(({ statement }) => statement.type === 'unlocked')
    const heard = this.#votes.get(attempt) ?? [proposal.votes]
    const against = [...heard[0]!.filter(isOther).slice(0, 2), forger.sign(voteFor(attempt, ABORT), epoch)]
    const lie = (): Message => ({
      ...proposal,
      entries: random.pick([[own, ...others], [own, ...others], [own, ...unlocked], entries.map(() => own)]),
      votes: random.pick([against, against, ...heard]),
      prepares: random.pick([undefined, proposal.prepares?.slice(1)]),
    })
    return random.pick([[lie()], [lie(), lie()], [lie(), proposal], [proposal, lie()], []])
  }

  /** A Byzantine client may have garbled it. */
  #isWhole(frame: string): boolean {
    try {
      return decodeFrame(frame).length > 0
    } catch {
      return false
    }
  }
}
