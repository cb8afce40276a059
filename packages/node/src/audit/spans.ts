import {
  certificateCodec,
  decodeEnvelope,
  encodeEnvelope,
  epochIn,
  isCertificateValid,
  spanOf,
  timeOf,
  votesOf,
  type AttemptId,
  type Hex,
} from '@psephos/core'
import type { ClassicLevel } from 'classic-level'
import { NodeError } from '../node-error.js'
import { pagesOf } from '../storage/rows.js'
import type { ChainAudit, SpanningPart } from './chain-audit.js'

/** What one shard's spanning transactions came to in one other shard. The last four add up to `transactions`. */
export interface Partner {
  genesisHash: Hex
  shard: string | undefined
  transactions: number
  matched: number
  /** Unchecked, as the audit has no export of that shard, or one that does not cover their time. */
  notGiven: number
  beforeExport: number
  afterExport: number
}

export interface SpanSummary {
  /** How many of a shard's transactions span shards, and how many of those are unchecked in some other. */
  spanning: number
  unchecked: number
  partners: Partner[]
}

type Stored = [certificate: string, transactions: number, where: string]

const UNCHECKED = { 'begins-later': 'beforeExport', 'ends-earlier': 'afterExport' } as const

/**
 * Compares the spanning attempts of several chains. They wait on a scratch disk, which sorts them by id, until every
 * chain has been read: a guest's certificate may be signed by a later committee of its home.
 */
export class Spans {
  readonly #summaries = new Map<Hex, SpanSummary>()

  constructor(
    private readonly db: ClassicLevel,
    private readonly chains: ReadonlyMap<Hex, ChainAudit>,
  ) {}

  add(network: Hex, { certificate, transactions, where }: SpanningPart): Promise<void> {
    const stored: Stored = [encodeEnvelope(certificateCodec, certificate), transactions, where]
    return this.db.put(`${certificate.attempt} ${network}`, JSON.stringify(stored))
  }

  /** Once every chain has been checked by itself. */
  async compare(progress: (attempts: number) => void): Promise<void> {
    for (const { epochs } of this.chains.values()) {
      for (const [network, other] of this.chains)
        if (other.epochs !== epochs) epochs.verifier.shards.set(network, other.epochs)
    }
    const parts = new Map<Hex, SpanningPart>()
    let [current, count] = ['', 0]
    for await (const page of pagesOf(this.db)) {
      for (const [key, value] of page) {
        const [attempt, network] = key.split(' ') as [AttemptId, Hex]
        if (attempt !== current) {
          this.#compare(parts)
          parts.clear()
          current = attempt
          count++
        }
        const [certificate, transactions, where] = JSON.parse(value) as Stored
        parts.set(network, { certificate: decodeEnvelope(certificateCodec, certificate), transactions, where })
      }
      progress(count)
    }
    this.#compare(parts)
  }

  summaryOf(network: Hex): SpanSummary {
    let summary = this.#summaries.get(network)
    if (!summary) this.#summaries.set(network, (summary = { spanning: 0, unchecked: 0, partners: [] }))
    return summary
  }

  /** @param parts Of one attempt, by shard. */
  #compare(parts: ReadonlyMap<Hex, SpanningPart>): void {
    for (const [network, part] of parts) {
      const { certificate, transactions } = part
      const others = spanOf(certificate.attempt).filter((shard) => shard.network !== network)
      const { epochs } = this.chains.get(network)!
      const committee = epochs.committeeOf(epochIn(certificate.attempt, network)!)!
      for (const { network: other, epoch, committee: named } of others) {
        const chain = this.chains.get(other)
        if ((chain?.epochs.committeeOf(epoch)?.hash ?? named) !== named)
          fail(part, `the committee that it names for ${chain!.name} is not that of its epoch ${epoch}`)
      }
      const isAnyGiven = others.some((other) => this.chains.has(other.network))
      if (isAnyGiven && !isCertificateValid(certificate, committee, epochs.verifier, undefined, true))
        fail(part, "what its certificate holds of another shard is not signed by a quorum of that shard's members")
      const summary = this.summaryOf(network)
      let isChecked = true
      for (const { network: other } of others) {
        const partner = this.#partnerOf(network, other)
        const verdict = this.#verdictOn(part, partner, parts.get(other))
        partner.transactions += transactions
        partner[verdict] += transactions
        isChecked &&= verdict === 'matched'
      }
      summary.spanning += transactions
      if (!isChecked) summary.unchecked += transactions
    }
  }

  #verdictOn(part: SpanningPart, { genesisHash, shard }: Partner, theirs: SpanningPart | undefined) {
    const { attempt, foreign } = part.certificate
    const chain = this.chains.get(genesisHash)
    if (!chain) return 'notGiven'
    if (theirs) {
      const isOther = votesOf(foreign?.votes ?? [], genesisHash).some(
        ({ statement }) => statement.type === 'commit' && statement.digest !== theirs.certificate.digest,
      )
      return isOther ? fail(part, `${shard} voted for other effects than it committed (${theirs.where})`) : 'matched'
    }
    const reach = chain.reach(timeOf(attempt))
    if (reach !== 'holds') return UNCHECKED[reach]
    return fail(part, `it committed here, and its part is missing from ${shard}, whose blocks cover its time`)
  }

  #partnerOf(network: Hex, genesisHash: Hex): Partner {
    const { partners } = this.summaryOf(network)
    const known = partners.find((partner) => partner.genesisHash === genesisHash)
    if (known) return known
    const shard = this.chains.get(genesisHash)?.name ?? this.chains.get(network)!.nameOf(genesisHash)
    partners.push({ genesisHash, shard, transactions: 0, matched: 0, notGiven: 0, beforeExport: 0, afterExport: 0 })
    return partners.at(-1)!
  }
}

function fail({ where }: SpanningPart, problem: string): never {
  throw new NodeError('AUDIT_FAILED', `${where}: ${problem}`)
}
