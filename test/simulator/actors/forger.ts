import { Batch, hash, keyOf, type Hash, type KeyPair, type Signed, type Statement } from '@psephos/core'
import type { Cluster } from '../cluster.js'

/** Signs whatever it is asked to, with a key that has fallen into the wrong hands. */
export class Forger {
  constructor(
    private readonly cluster: Cluster,
    readonly key: KeyPair,
  ) {}

  /** With `signer`, it claims to be someone else, and the signature does not hold. */
  sign<S extends Statement>(statement: S, epoch: number, signer = keyOf(this.key)): Signed<S['type']> {
    const batch = new Batch(this.cluster.id, signer, epoch)
    const signed = batch.add(statement)
    batch.finish(this.key.sign(batch.close()))
    return signed
  }

  /** Signs a statement again, changed. */
  alter<Type extends Statement['type']>(
    { statement, signature }: Signed<Type>,
    change: Partial<Signed<Type>['statement']>,
  ): Signed<Type> {
    return this.sign({ ...statement, ...change } as Statement, signature.epoch) as Signed<Type>
  }

  madeUpHash(): Hash {
    return hash(`made-up ${this.cluster.jitter.between(0, 3)}`)
  }
}
