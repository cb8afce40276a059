import type { Certificate, Committee } from '@psephos/core'
import { objectionsIn, viewCertificate, type CertificateView } from './certificate.js'

/** A committed transaction. Its certificate has been checked. */
export interface Receipt<Result = unknown> {
  /** For a repeat under an idempotency key, the id of the transaction that first used it. */
  readonly id: string
  readonly result: Result
  /** The members who voted against it by their own policy, among the votes that were seen. */
  readonly dissent: readonly { readonly member: string; readonly reason: string }[]
  /** For a spanning transaction, that of its first part. */
  readonly certificate: CertificateView
  /** For a spanning transaction: one for each shard, home first. */
  readonly parts?: readonly ReceiptPart[]
}

export interface ReceiptPart extends Pick<Receipt, 'dissent' | 'certificate'> {
  readonly shard: string
  readonly genesisHash: string
  /** An item for each of the shard's calls. */
  readonly result: readonly unknown[]
}

/** Most callers never look at the votes, so they are arranged on demand. */
export class LazyReceipt<Result> implements Receipt<Result> {
  #view: CertificateView | undefined
  readonly #certificate: Certificate
  readonly #committee: Committee
  readonly #index: number

  constructor(
    readonly id: string,
    readonly result: Result,
    certificate: Certificate,
    committee: Committee,
    index = 0,
  ) {
    this.#certificate = certificate
    this.#committee = committee
    this.#index = index
  }

  get certificate(): CertificateView {
    return (this.#view ??= viewCertificate(this.#certificate, this.#committee, this.#index))
  }

  get dissent(): Receipt['dissent'] {
    return objectionsIn(this.certificate)
  }

  toJSON(): Receipt<Result> {
    const { id, result, dissent, certificate } = this
    return { id, result, dissent, certificate }
  }

  [Symbol.for('nodejs.util.inspect.custom')](): Receipt<Result> {
    return this.toJSON()
  }
}
