import { isCertificateValid, type AttemptId, type Certificate } from '@psephos/core'
import type { Cancel } from '../host.js'
import { Finisher } from '../recovery/finisher.js'
import type { Listener, Operation, Reply, ClientContext } from './context.js'

/** Finishes an attempt that holds up one of ours, by its id alone. Replicas do too, so it gives up before long. */
export class Helping implements Listener, Operation {
  readonly finisher: Finisher
  readonly #cancel: Cancel

  constructor(
    private readonly context: ClientContext,
    private readonly attempt: AttemptId,
  ) {
    const { takeoverMs } = context.genesis.timing
    this.finisher = new Finisher(context, {
      attempt,
      committee: context.epochs.current,
      request: { type: 'finish', attempt, contents: null },
      resendMs: takeoverMs,
      patienceMs: takeoverMs / 5,
      done: (certificate) => this.#spread(certificate),
    })
    this.#cancel = context.clock.after(4 * takeoverMs, () => this.abandon())
    context.listeners.set(attempt, this)
    context.operations.add(this)
  }

  receive(message: Reply): void {
    const { epochs, verifier } = this.context
    if (message.type === 'vote') this.finisher.addVote(message.vote)
    else if (message.type === 'logged') this.finisher.addEntry(message.logged)
    else if (message.type === 'prepared') this.finisher.addPrepare(message)
    else if (message.type === 'decided' && isCertificateValid(message.certificate, epochs.current, verifier))
      this.#spread(message.certificate)
  }

  onEpoch(): void {
    this.abandon()
  }

  abandon(): void {
    this.finisher.stop()
    this.#cancel()
    this.context.listeners.delete(this.attempt)
    this.context.operations.delete(this)
  }

  #spread(certificate: Certificate): void {
    this.context.broadcast({ type: 'decided', certificate })
    this.abandon()
  }
}
