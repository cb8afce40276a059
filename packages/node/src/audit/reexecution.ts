import type { Committee, GenesisState, Hex, Transaction } from '@psephos/core'
import { Discrepancy, HISTORY_RANGE, Replay, type Difference, type Disk, type Executor } from '@psephos/protocol'
import { createExecutor, EXECUTION_VERSIONS, executionVersionOf } from '@psephos/sandbox'
import { NodeError } from '../node-error.js'
import { addTo, type LevelDisk } from '../storage/level-disk.js'
import { OldExecution } from '../upgrade/old-execution.js'

export interface Findings {
  /** The blocks that each execution version ran. The block in which the ledger moves on may be in two of them. */
  versions: { version: number; from: number; until: number }[]
  /** Certified transactions of a retired version, which a later fix makes come out differently. */
  notRepeatable: { height: number; index: number; id: Hex; version: number }[]
}

/** Executes every transaction again. The version that ran each is the one that the state named just before it. */
export class Reexecution {
  readonly findings: Findings = { versions: [], notRepeatable: [] }
  readonly #old = new OldExecution()

  private constructor(
    private readonly replay: Replay,
    private readonly executor: Executor,
  ) {}

  static async begin(disk: LevelDisk, network: Hex, genesis: GenesisState): Promise<Reexecution> {
    return new Reexecution(new Replay(withoutHistory(disk), network, genesis), await createExecutor({ member: '' }))
  }

  /** Takes the transactions of one bundle, the first of which has this index in its block. Gives what is wrong with one. */
  async add(
    height: number,
    index: number,
    [first]: readonly Transaction[],
    committee: Committee,
  ): Promise<Difference | undefined> {
    const { bundle, id } = first!
    const version = this.#versionAt(height)
    const repeat = (executor: Executor) => this.replay.repeat(executor, bundle, committee)
    const difference = await repeat(this.executor)
    if (difference) {
      const mayBeOld = !EXECUTION_VERSIONS.includes(version) && bundle.effects.length === 1
      if (!mayBeOld || !(await this.#old.isChangedByFix(first!, repeat))) return difference
      this.findings.notRepeatable.push({ height, index, id, version })
    }
    await this.replay.apply(height, bundle)
    return undefined
  }

  #versionAt(height: number): number {
    const version = executionVersionOf(this.replay.state)
    const last = this.findings.versions.at(-1)
    if (!(version >= (last?.version ?? 1))) throw new Discrepancy('the execution version before it is not a later one')
    if (version > EXECUTION_VERSIONS.at(-1)!) {
      const advice = 'audit it with a release that has that version'
      throw new NodeError('INVALID_ARGUMENT', `block ${height} ran by execution version ${version}: ${advice}`)
    }
    if (last?.version === version) last.until = height
    else this.findings.versions.push({ version, from: height, until: height })
    return version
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
