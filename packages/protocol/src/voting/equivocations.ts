import { isEquivocation, type Equivocation, type Vote } from '@psephos/core'
import type { Context } from '../context.js'
import type { Evidence } from '../storage/evidence.js'

interface Needs extends Context {
  evidence: Pick<Evidence, 'keepEquivocation'>
}

/** Keeps, and passes on, proof that a member cast two different votes on one attempt. */
export class Equivocations {
  constructor(private readonly needs: Needs) {}

  /** Looks for a member that voted one way in one set and another way in the other. */
  compare(some: readonly Vote[], others: readonly Vote[]): void {
    for (const first of some) {
      const second = others.find(({ signature }) => signature.signer === first.signature.signer)
      if (second) this.accuse({ first, second })
    }
  }

  accuse(proof: Equivocation): void {
    const { evidence, peers, verifier, log, counters } = this.needs
    if (!isEquivocation(proof, peers.committee, verifier) || !evidence.keepEquivocation(proof)) return
    counters.equivocations++
    const member = peers.committee.memberOf(proof.first.signature.signer)!.name
    log.warn({ code: 'EQUIVOCATION', member }, 'EQUIVOCATION: a member cast two different votes on one attempt')
    peers.broadcast({ type: 'equivocated', proof })
  }
}
