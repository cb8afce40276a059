import { mkdtemp, rm, stat } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { hashGenesis, Malformed, type Hex } from '@psephos/core'
import { Discrepancy } from '@psephos/protocol'
import { rethrow } from '../folder/folder.js'
import { NodeError } from '../node-error.js'
import { LevelDisk } from '../storage/level-disk.js'
import { ChainAudit, type ChainSummary } from './chain-audit.js'
import { ExportFile, type Opening } from './export-file.js'
import { exportLedger } from './export.js'
import { Reexecution } from './reexecution.js'
import { Spans, type SpanSummary } from './spans.js'

export type AuditSummary = ChainSummary & SpanSummary

export interface AuditOptions {
  /** The shards that the exports must be of. With none, those that the first export's shard leads to. */
  genesisHashes?: readonly Hex[] | undefined
  execute: boolean
  /** Is told what has been reached. It may throw, to end the audit. */
  progress(reached: string): void
}

/**
 * Checks exports, or nodes' folders, of one shard or of several against each other. Each shard's come oldest first.
 * Gives a summary for each shard.
 */
export async function verifyExports(paths: readonly string[], options: AuditOptions): Promise<AuditSummary[]> {
  const audit = new Audit(await mkdtemp(join(tmpdir(), 'psephos-audit-')), options)
  try {
    return await audit.run(paths)
  } finally {
    await audit.close()
  }
}

class Audit {
  readonly #chains = new Map<Hex, ChainAudit>()
  readonly #disks: LevelDisk[] = []

  constructor(
    private readonly scratch: string,
    private readonly options: AuditOptions,
  ) {}

  async run(paths: readonly string[]): Promise<AuditSummary[]> {
    const spans = new Spans((await this.#openDisk()).db, this.#chains)
    for (const path of paths) await this.#check(await this.#open(path), spans)
    this.#checkShardsGiven()
    const summaries = [...this.#chains.values()].map((chain) => chain.summary())
    await spans.compare((attempts) => this.options.progress(`spanning attempt ${attempts}`))
    return summaries.map((summary) => ({ ...summary, ...spans.summaryOf(summary.genesisHash) }))
  }

  async close(): Promise<void> {
    for (const disk of this.#disks) await disk.close()
    await rm(this.scratch, { recursive: true })
  }

  async #openDisk(): Promise<LevelDisk> {
    const disk = await LevelDisk.open(join(this.scratch, String(this.#disks.length)), rethrow)
    this.#disks.push(disk)
    return disk
  }

  /** A folder is exported first, as a running node does not wait for a slow reader. */
  async #open(path: string): Promise<ExportFile> {
    if (!(await stat(path).catch(() => undefined))?.isDirectory()) return new ExportFile(path, path)
    const copy = join(this.scratch, 'export.jsonl')
    await rm(copy, { force: true })
    const progress = ({ height }: { height: number }): void => this.options.progress(`block ${height} of ${path}`)
    await exportLedger(path, copy, { format: 'jsonl', progress })
    return new ExportFile(copy, `the export of ${path}`)
  }

  async #check(file: ExportFile, spans: Spans): Promise<void> {
    try {
      const opening = await file.begin()
      await (await this.#chainOf(opening, spans)).check(file, opening)
    } catch (error) {
      if (!(error instanceof Discrepancy || error instanceof Malformed)) throw error
      const why = error instanceof Malformed ? `the evidence is damaged (${error.message})` : error.message
      throw new NodeError('AUDIT_FAILED', `${file.where}: ${why}`)
    } finally {
      await file.close()
    }
  }

  async #chainOf(opening: Opening, spans: Spans): Promise<ChainAudit> {
    const { genesisHashes = [], execute, progress } = this.options
    const network = hashGenesis(opening.genesis)
    const known = this.#chains.get(network)
    if (known) return known
    if (genesisHashes.length > 0 && !genesisHashes.includes(network)) {
      const advice = this.#chains.size > 0 ? ': if it is another shard, give its --genesis-hash too' : ''
      throw new Discrepancy(`it is of network ${network}, not ${genesisHashes.join(' or ')}${advice}`)
    }
    const chain = new ChainAudit(opening, {
      reexecution: execute ? await Reexecution.begin(await this.#openDisk(), network, opening.state) : undefined,
      onSpanning: (part) => spans.add(network, part),
      progress: (transactions, height) => progress(`block ${height}, ${transactions} transactions`),
    })
    this.#chains.set(network, chain)
    return chain
  }

  /** An export of some other network must not pass for the rest of this one, nor a shard be left out unnoticed. */
  #checkShardsGiven(): void {
    const { genesisHashes = [] } = this.options
    const absent = genesisHashes.find((network) => !this.#chains.has(network))
    if (absent) throw new NodeError('AUDIT_FAILED', `none of the exports is of network ${absent}`)
    if (genesisHashes.length > 0) return
    const [first, ...others] = this.#chains.keys()
    const reached = new Set([first!])
    for (const network of reached) for (const other of this.#chains.get(network)?.related ?? []) reached.add(other)
    const stranger = others.find((network) => !reached.has(network))
    if (!stranger) return
    throw new NodeError(
      'AUDIT_FAILED',
      `one export is of network ${stranger}, which ${first} is not linked to: if both are meant, give --genesis-hash for each`,
    )
  }
}
