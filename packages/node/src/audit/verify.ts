import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import {
  decodeEnvelope,
  Epochs,
  hashGenesis,
  Malformed,
  sealedHeaderCodec,
  Verifier,
  type Hex,
  type Watermark,
} from '@psephos/core'
import { verifySignature } from '@psephos/core/keys'
import { BlockCheck, chunkCodec, Discrepancy, HISTORY_RANGE, type Disk } from '@psephos/protocol'
import { checkShape, stamp } from '@psephos/sdk/files'
import * as v from 'valibot'
import { rethrow } from '../folder/folder.js'
import { parseGenesis, type GenesisFile } from '../folder/genesis-file.js'
import { NodeError } from '../node-error.js'
import { addTo, LevelDisk } from '../storage/level-disk.js'
import { oldBytesToText } from '../upgrade/old-exports.js'
import { ExportFile } from './export-file.js'
import { Reexecution, type Findings } from './reexecution.js'
import { AUDIT_FORMAT, blockRecord, transactionRecord } from './records.js'

const height = v.pipe(v.number(), v.safeInteger(), v.minValue(0))
const openingSchema = v.object({
  ...stamp(AUDIT_FORMAT.format),
  // An export of version 1 holds bundles of one.
  version: v.picklist(
    [1, AUDIT_FORMAT.version],
    'expected 1 or 2: a newer release of Psephos wrote this file, so upgrade',
  ),
  from: height,
  until: height,
  genesis: v.looseObject({}),
  state: v.array(v.strictTuple([v.string(), v.string()])),
  changes: v.array(v.string()),
})

export interface AuditSummary extends Findings {
  genesisHash: Hex
  from: number
  /** The last block that was checked, and its hash and time. */
  height: number
  head: Hex
  time: string
  transactions: number
  executed: boolean
}

export interface AuditOptions {
  /** The network that the files must be of. */
  genesisHash?: Hex | undefined
  execute: boolean
  /** It may throw, to end the audit. */
  progress(transactions: number, height: number): void
}

/** Checks exports of one ledger, given in order. They may overlap, but leave no gap. */
export async function verifyExports(paths: readonly string[], options: AuditOptions): Promise<AuditSummary> {
  const scratch = await mkdtemp(join(tmpdir(), 'psephos-audit-'))
  const disk = await LevelDisk.open(scratch, rethrow)
  try {
    const audit = new Audit(withoutHistory(disk), options)
    for (const path of paths) await audit.check(new ExportFile(path))
    return audit.summary()
  } finally {
    await disk.close()
    await rm(scratch, { recursive: true })
  }
}

/** The state is thrown away afterwards, so it needs neither its past nor an fsync. */
function withoutHistory(disk: LevelDisk): Disk {
  return {
    get: (key) => disk.get(key),
    scan: (range, done) => disk.scan(range, done),
    write(operations, done) {
      const kept = operations.filter(([key]) => key < HISTORY_RANGE.gte || key >= HISTORY_RANGE.lt)
      void addTo(disk.db.batch(), kept).write().then(done)
    },
  }
}

class Audit {
  #epochs!: Epochs
  #reexecution: Reexecution | undefined
  #from = 0
  /** The furthest block that has been checked, in any file. */
  #last: Watermark | undefined
  #transactions = 0
  /** What is being checked. */
  #subject = ''

  constructor(
    private readonly disk: Disk,
    private readonly options: AuditOptions,
  ) {}

  summary(): AuditSummary {
    if (!this.#last) throw new NodeError('INVALID_ARGUMENT', 'the export holds no blocks')
    const { height, head, throughUs } = this.#last
    const time = new Date(throughUs / 1000).toISOString()
    const genesisHash = this.#epochs.verifier.network
    return {
      genesisHash,
      from: this.#from,
      height,
      head,
      time,
      transactions: this.#transactions,
      executed: this.options.execute,
      ...(this.#reexecution?.findings ?? { versions: [], notRepeatable: [] }),
    }
  }

  async check(file: ExportFile): Promise<void> {
    try {
      const { from, until, version } = await this.#open(file)
      let previous: Watermark | undefined
      for (let height = from; height <= until; height++)
        previous = await this.#checkBlock(file, version, height, previous)
      this.#subject = 'its end'
      const { type, sha256, ...more } = await file.nextObject()
      if (type !== 'end' || sha256 !== file.sha256 || Object.keys(more).length > 0)
        throw new Discrepancy('the checksum of the file is wrong')
      if ((await file.next()) !== undefined) throw new Discrepancy('the file goes on')
    } catch (error) {
      if (!(error instanceof Discrepancy || error instanceof Malformed)) throw error
      const why = error instanceof Malformed ? `the evidence is damaged (${error.message})` : error.message
      throw new NodeError('AUDIT_FAILED', `${file.path}, line ${file.lineNumber}: ${this.#subject}: ${why}`)
    } finally {
      await file.close()
    }
  }

  async #open(file: ExportFile): Promise<{ from: number; until: number; version: number }> {
    this.#subject = 'its beginning'
    const opening = checkShape(openingSchema, await file.nextObject(), file.path)
    const founded = parseGenesis(opening, file.path)
    const network = hashGenesis(founded.genesis)
    const expected = this.options.genesisHash ?? this.#epochs?.verifier.network ?? network
    if (network !== expected) throw new Discrepancy(`it is of network ${network}, not ${expected}`)
    if (!this.#epochs) await this.#begin(founded, network, opening.from)
    const next = this.#last ? this.#last.height + 1 : this.#from
    if (opening.from > next) {
      const remedy = 'give the earlier exports first, or --no-execute to check seals and signatures alone'
      throw new Discrepancy(
        `blocks ${next} to ${opening.from - 1} are missing${this.#transactions ? '' : `: ${remedy}`}`,
      )
    }
    for (const change of opening.changes.slice(this.#epochs.changes.length)) {
      if (!this.#epochs.follow(decodeEnvelope(sealedHeaderCodec, change))) {
        throw new Discrepancy(`the change of membership that ends epoch ${this.#epochs.current.epoch} is not sealed`)
      }
    }
    return opening
  }

  async #begin({ genesis, state }: GenesisFile, network: Hex, from: number): Promise<void> {
    this.#epochs = new Epochs(genesis, new Verifier(network, verifySignature))
    this.#from = this.options.execute ? 1 : from
    const { windowMs } = genesis.timing
    const throughUs = Math.floor(genesis.timeMs / windowMs) * windowMs * 1000
    if (this.#from === 1) this.#last = { height: 0, head: network, throughUs }
    if (this.options.execute) this.#reexecution = await Reexecution.begin(this.disk, network, state)
  }

  /** A block that an earlier file also held is checked again, but not executed again. */
  async #checkBlock(
    file: ExportFile,
    version: number,
    height: number,
    previous: Watermark | undefined,
  ): Promise<Watermark> {
    const isNew = height > (this.#last?.height ?? 0)
    this.#subject = `block ${height}`
    const block = decodeEnvelope(sealedHeaderCodec, await envelopeIn(file, 'seal'))
    if (block.header.height !== height) throw new Discrepancy(`block ${block.header.height} stands in its place`)
    const writeBytes = version === 1 ? oldBytesToText : undefined
    const check = new BlockCheck(block, isNew ? this.#last : previous, this.#epochs)
    await expectRecord(file, blockRecord(block.header))
    const committee = this.#epochs.committeeOf(block.header.epoch)!
    while (check.count < block.header.size) {
      this.#subject = `block ${height}`
      for (const bundle of decodeEnvelope(chunkCodec, await envelopeIn(file, 'evidence'))) {
        const first = check.count
        this.#subject = `block ${height}, transaction ${first}`
        const transactions = check.add(bundle)
        const subjectAt = (at: number): string => `block ${height}, transaction ${first + at} (${transactions[at]!.id})`
        for (const transaction of transactions) {
          this.#subject = subjectAt(transaction.index)
          await expectRecord(
            file,
            transactionRecord(height, first + transaction.index, transaction, committee, writeBytes),
          )
        }
        const difference = isNew && (await this.#reexecution?.add(height, first, transactions, committee))
        if (!difference) continue
        this.#subject = subjectAt(difference.index)
        throw new Discrepancy(difference.problem)
      }
      this.options.progress(this.#transactions + check.count, height)
    }
    this.#subject = `block ${height}`
    const reached = { height, head: check.finish(), throughUs: block.header.throughUs }
    if (height === this.#last?.height && reached.head !== this.#last.head) {
      throw new Discrepancy('an earlier file holds another block at this height')
    }
    if (!isNew) return reached
    this.#epochs.follow(block)
    this.#transactions += check.count
    return (this.#last = reached)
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
