import { Batch, keyOf, LIMITS, type Hex, type Signed, type Signer, type StatementOf } from '@psephos/core'

export type SigningResult<Type extends 'intent' | 'grant' | 'read'> = { signed: Signed<Type> } | { error: unknown }

/** Asks each caller's signer once for all that it has queued. */
export class CallerSigning {
  #batches: { signer: Signer; batch: Batch; waiting: ((error?: { error: unknown }) => void)[] }[] = []
  readonly #open = new Map<Signer, number>()
  readonly #keys = new WeakMap<Signer, Hex>()

  constructor(
    private readonly network: Hex,
    private readonly wake: () => void,
  ) {}

  get isWaiting(): boolean {
    return this.#batches.length > 0
  }

  keyOf(signer: Signer): Hex {
    let key = this.#keys.get(signer)
    if (!key) this.#keys.set(signer, (key = keyOf(signer)))
    return key
  }

  request<S extends StatementOf<'intent' | 'grant' | 'read'>>(
    signer: Signer,
    statement: S,
    done: (result: SigningResult<S['type']>) => void,
  ): void {
    let entry = this.#batches[this.#open.get(signer) ?? this.#batches.length]
    if (!entry || entry.batch.size === LIMITS.batchSize) {
      entry = { signer, batch: new Batch(this.network, this.keyOf(signer), 0), waiting: [] }
      this.#open.set(signer, this.#batches.push(entry) - 1)
    }
    const signed = entry.batch.add(statement)
    entry.waiting.push((failure) => done(failure ?? { signed }))
    this.wake()
  }

  flush(): void {
    const batches = this.#batches
    this.#batches = []
    this.#open.clear()
    for (const { signer, batch, waiting } of batches) {
      const fail = (error: unknown): void => waiting.forEach((done) => done({ error }))
      const finish = (signature: Uint8Array): void => {
        if (!(signature?.length >= 64)) return fail(new TypeError('a signer must return a signature of 64 bytes'))
        batch.finish(signature)
        for (const done of waiting) done()
      }
      let signature: ReturnType<Signer['sign']>
      try {
        signature = signer.sign(batch.close())
      } catch (error) {
        fail(error)
        continue
      }
      if (ArrayBuffer.isView(signature)) finish(signature)
      else Promise.resolve(signature).then(finish, fail)
    }
  }
}
