import {
  decodeEnvelope,
  Epochs,
  hashGenesis,
  isSpanning,
  sealedHeaderCodec,
  spanOf,
  Verifier,
  type Certificate,
  type Hex,
  type Watermark,
  type Write,
} from '@psephos/core'
import { verifySignature } from '@psephos/core/keys'
import { BlockCheck, chunkCodec, Discrepancy } from '@psephos/protocol'
import { SHARDS_KEY, shardsIn, type Shards } from '@psephos/protocol/shards'
import type { GenesisFile } from '../folder/genesis-file.js'
import { NodeError } from '../node-error.js'
import { oldBytesToText } from '../upgrade/old-exports.js'
import type { ExportFile, Opening } from './export-file.js'
import type { Findings, Reexecution } from './reexecution.js'
import { blockRecord, transactionRecord } from './records.js'

export interface ChainSummary extends Findings {
  shard: string
  genesisHash: Hex
  from: number
  /** The last block that was checked, and its hash and time. */
  height: number
  head: Hex
  time: string
  transactions: number
  executed: boolean
}

/** A spanning attempt, as one chain holds it. */
export interface SpanningPart {
  certificate: Certificate
  transactions: number
  /** Its file, line, block and first transaction. */
  where: string
}

export interface ChainOptions {
  /** Without it, the first file may begin at any height. */
  reexecution: Reexecution | undefined
  onSpanning(part: SpanningPart): Promise<void>
  progress(transactions: number, height: number): void
}

/** Checks the exports of one shard, given in order. They may overlap, but leave no gap. */
export class ChainAudit {
  readonly epochs: Epochs
  /** The shards that it has recorded, or shared a transaction with. */
  readonly related = new Set<Hex>()
  readonly #from: number
  /** The furthest block that has been checked, in any file. */
  #last: Watermark | undefined
  /** A file that begins later than block 1 does not say where its first block's time begins. */
  #wholeAfterUs: number
  #shards!: Shards
  #transactions = 0

  constructor(
    { genesis, state, from }: GenesisFile & { from: number },
    private readonly options: ChainOptions,
  ) {
    const network = hashGenesis(genesis)
    this.epochs = new Epochs(genesis, new Verifier(network, verifySignature))
    this.#from = options.reexecution ? 1 : from
    const { windowMs } = genesis.timing
    const throughUs = Math.floor(genesis.timeMs / windowMs) * windowMs * 1000
    if (this.#from === 1) this.#last = { height: 0, head: network, throughUs }
    this.#wholeAfterUs = this.#from === 1 ? -Infinity : Infinity
    this.#takeShards(state.findLast(([key]) => key === SHARDS_KEY)?.[1])
  }

  get name(): string {
    return this.#shards.name
  }

  /** As this shard has recorded it, in the genesis or the blocks that were checked. */
  nameOf(network: Hex): string | undefined {
    return this.#shards.links.find((link) => link.network === network)?.name
  }

  /** Whether the blocks that were checked hold all that committed at this time, or else where they fall short. */
  reach(timeUs: number): 'holds' | 'begins-later' | 'ends-earlier' {
    if (timeUs <= this.#wholeAfterUs) return 'begins-later'
    return timeUs > this.#last!.throughUs ? 'ends-earlier' : 'holds'
  }

  summary(): ChainSummary {
    if (!this.#last) throw new NodeError('INVALID_ARGUMENT', 'the export holds no blocks')
    const { height, head, throughUs } = this.#last
    const { reexecution } = this.options
    return {
      shard: this.name,
      genesisHash: this.epochs.verifier.network,
      from: this.#from,
      height,
      head,
      time: new Date(throughUs / 1000).toISOString(),
      transactions: this.#transactions,
      executed: reexecution !== undefined,
      ...(reexecution?.findings ?? { versions: [], notRepeatable: [] }),
    }
  }

  /** Reads all that follows a file's opening. */
  async check(file: ExportFile, { from, until, version, changes }: Opening): Promise<void> {
    const next = this.#last ? this.#last.height + 1 : this.#from
    if (from > next) {
      const remedy = 'give the earlier exports first, or --no-execute to check seals and signatures alone'
      throw new Discrepancy(`blocks ${next} to ${from - 1} are missing${this.#transactions ? '' : `: ${remedy}`}`)
    }
    for (const change of changes.slice(this.epochs.changes.length)) {
      if (!this.epochs.follow(decodeEnvelope(sealedHeaderCodec, change))) {
        throw new Discrepancy(`the change of membership that ends epoch ${this.epochs.current.epoch} is not sealed`)
      }
    }
    let previous: Watermark | undefined
    for (let height = from; height <= until; height++)
      previous = await this.#checkBlock(file, version, height, previous)
    await file.end()
  }

  /** A block that an earlier file also held is checked again, but not executed again. */
  async #checkBlock(
    file: ExportFile,
    version: number,
    height: number,
    previous: Watermark | undefined,
  ): Promise<Watermark> {
    const isNew = height > (this.#last?.height ?? 0)
    file.subject = `block ${height}`
    const block = decodeEnvelope(sealedHeaderCodec, await envelopeIn(file, 'seal'))
    if (block.header.height !== height) throw new Discrepancy(`block ${block.header.height} stands in its place`)
    const writeBytes = version === 1 ? oldBytesToText : undefined
    const check = new BlockCheck(block, isNew ? this.#last : previous, this.epochs)
    await expectRecord(file, blockRecord(block.header))
    const committee = this.epochs.committeeOf(block.header.epoch)!
    while (check.count < block.header.size) {
      file.subject = `block ${height}`
      for (const bundle of decodeEnvelope(chunkCodec, await envelopeIn(file, 'evidence'))) {
        const first = check.count
        file.subject = `block ${height}, transaction ${first}`
        const transactions = check.add(bundle)
        const subjectAt = (at: number): string => `block ${height}, transaction ${first + at} (${transactions[at]!.id})`
        for (const transaction of transactions) {
          file.subject = subjectAt(transaction.index)
          await expectRecord(
            file,
            transactionRecord(height, first + transaction.index, transaction, committee, writeBytes),
          )
        }
        if (!isNew) continue
        for (const { writes } of bundle.effects) this.#noteLinks(writes)
        const { certificate } = bundle
        if (isSpanning(certificate.attempt)) {
          for (const { network } of spanOf(certificate.attempt)) this.related.add(network)
          file.subject = subjectAt(0)
          await this.options.onSpanning({ certificate, transactions: transactions.length, where: file.where })
        }
        const difference = await this.options.reexecution?.add(height, first, transactions, committee)
        if (!difference) continue
        file.subject = subjectAt(difference.index)
        throw new Discrepancy(difference.problem)
      }
      this.options.progress(this.#transactions + check.count, height)
    }
    file.subject = `block ${height}`
    const reached = { height, head: check.finish(), throughUs: block.header.throughUs }
    if (height === this.#last?.height && reached.head !== this.#last.head) {
      throw new Discrepancy('an earlier file holds another block at this height')
    }
    if (!isNew) return reached
    this.epochs.follow(block)
    this.#transactions += check.count
    this.#wholeAfterUs = Math.min(this.#wholeAfterUs, reached.throughUs)
    return (this.#last = reached)
  }

  #noteLinks(writes: readonly Write[]): void {
    for (const [key, , value] of writes) if (key === SHARDS_KEY) this.#takeShards(value)
  }

  #takeShards(row: string | undefined): void {
    this.#shards = shardsIn({ get: () => row })
    for (const { network } of this.#shards.links) this.related.add(network)
  }
}

async function envelopeIn(file: ExportFile, expected: 'seal' | 'evidence'): Promise<string> {
  const { type, envelope, ...more } = await file.nextObject()
  if (type === expected && typeof envelope === 'string' && Object.keys(more).length === 0) return envelope
  throw new Discrepancy(`expected its ${expected} here`)
}

async function expectRecord(file: ExportFile, record: object): Promise<void> {
  const text = await file.next()
  if (text === JSON.stringify(record)) return
  throw new Discrepancy(text === undefined ? 'the file is cut short' : 'the line does not say what the evidence shows')
}
