import { LIMITS } from '@psephos/core'
import { Traitor } from './actors/traitor.js'
import type { User } from './actors/user.js'
import type { TransactionRecord } from './checks/history.js'
import { settleAndJudge } from './checks/verdict.js'
import { Violation, type Check } from './checks/violation.js'
import type { Cluster } from './cluster.js'
import { tellSnooping } from './snooping.js'
import { COUNTERS, NOTES, ROWS, type Step } from './workload/program.js'

const CALLERS = ['alice', 'bob', 'carol', 'shared', 'leaver', 'officer']
const WANTED = `${ROWS}wanted`
const UPDATE: Step = ['mix', WANTED, 1]

/** Short scripts on a calm network, where it can be said exactly how each call must fare. */
export const TRIALS: Record<string, (cluster: Cluster) => Promise<void> | void> = {
  'a member names every intent'(cluster) {
    const liar = cluster.random.pick(cluster.nodes)
    cluster.distrust(liar)
    liar.isByzantine = true
    new Traitor(cluster, liar, 'names-all', false)
    const trial = new Trial(cluster)
    const everyone = cluster.genesis.members.map(({ name }) => name)
    for (let round = 0; round < 4; round++) {
      const calls = trial.bundle(CALLERS.map(() => [UPDATE]))
      trial.expectAttempts(calls, 1)
    }
    // An objection that is true costs the others one attempt more, which they make together.
    for (let round = 0; round < 4; round++) {
      const calls = trial.bundle(CALLERS.map((_, at) => (at === 2 ? [['oppose', everyone]] : [UPDATE])))
      trial.expectAttempts(calls.toSpliced(2, 1), 2)
      cluster.run(2100)
    }
    trial.end()
  },

  "one caller's calls keep needing the slow path"(cluster) {
    const trial = new Trial(cluster)
    const troubles: Step[] = [
      ['oppose', ['m1']],
      ['rule', { threshold: 1, parts: [['m1', 1]] }],
    ]
    for (const trouble of troubles) {
      const round = () => trial.bundle([[trouble], [UPDATE], [UPDATE]]).slice(1)
      round()
      const isFast = ({ result }: TransactionRecord) =>
        result?.type === 'committed' && result.receipt.certificate.logged.length === 0
      demand('alone', round().every(isFast), "its neighbours' calls are kept off the fast path")
      cluster.run(2100)
    }
    trial.end()
  },

  'bundles reach their caps'(cluster) {
    const trial = new Trial(cluster)
    const long: Step = ['announce', LIMITS.bundleEffectsLength / 2]
    const costly: Step = ['burn', LIMITS.bundleFuel / 2]
    // The whole, and then its two parts.
    trial.expectAttempts(trial.bundle([[long], [long], [UPDATE], [UPDATE]]), 3)
    trial.restartDriver()
    trial.expectAttempts(trial.bundle([[costly], [costly], [UPDATE]]), 3)
    trial.restartDriver()
    // Fuel counts however the call that used it ends.
    let hasSplit = false
    cluster.nodes[0]!.replica!.watch((event) => {
      if (event.type === 'voted')
        hasSplit ||= event.record.cast!.notes?.some((note) => 'reason' in note && note.reason === 'split') ?? false
    })
    trial.bundle([[costly, ['invalid']], [costly, ['invalid']], [UPDATE]])
    demand('caps', hasSplit, 'a bundle ran on after invalid calls had used up its fuel')
    trial.end()
  },

  'a steady reader meets a writer that must wait for the disk'(cluster) {
    for (const { drive } of cluster.nodes) {
      const open = drive.open.bind(drive)
      drive.open = (process) => {
        const disk = open(process)
        return { ...disk, scan: (range, done) => disk.scan(range, (rows) => process.after(20, () => done(rows))) }
      }
    }
    const trial = new Trial(cluster)
    const reader = cluster.addUser('bob')
    reader.start()
    for (let atMs = 0; atMs < 600; atMs += 5)
      cluster.timeline.after(atMs, () => reader.query([['get', WANTED]], { timeoutMs: 1000 }))
    cluster.run(50)
    // No cache keeps a range that runs out of its table, so every try waits.
    const scan: Step = ['scan', COUNTERS, NOTES, 5, false]
    const calls = trial.bundle([[['put', `${ROWS}other`, 1]], [scan, ['put', WANTED, 1]]], 500)
    demand('progress', calls.every(isCommitted), 'the writer is starved')
    trial.end()
  },

  'a call fails between two updates'(cluster) {
    const trial = new Trial(cluster)
    trial.expectAttempts(trial.bundle([[UPDATE], [UPDATE, ['fail']], [UPDATE]]), 1)
    trial.end()
  },

  'a driver reads past its grants': tellSnooping,
}

class Trial {
  readonly #driver: User

  constructor(private readonly cluster: Cluster) {
    cluster.start()
    ;(this.#driver = cluster.addUser('alice')).start()
    cluster.run(1500)
  }

  /** Makes the calls at once, each as another caller, and waits for their ends. */
  bundle(calls: readonly Step[][], withinMs = 1000): TransactionRecord[] {
    const { cluster } = this
    const records = calls.map((steps, at) =>
      this.#driver.transact(steps, { timeoutMs: 10_000, signer: cluster.callers[CALLERS[at]!] }),
    )
    cluster.demand(withinMs, () => (records.every(({ result }) => result) ? undefined : 'a call has not ended'))
    cluster.run(10)
    return records
  }

  /** The calls have committed, and took no more attempts than this between them. */
  expectAttempts(calls: readonly TransactionRecord[], most: number): void {
    demand('alone', calls.every(isCommitted), 'a call has not committed')
    const { length } = this.cluster.history.attempts.filter(({ ids }) => calls.some(({ id }) => ids.includes(id!)))
    demand('progress', length <= most, `${calls.length} calls took ${length} attempts, and not ${most}`)
  }

  /** It forgets how small its bundles had to be. */
  restartDriver(): void {
    this.#driver.crash()
    this.#driver.start()
    this.cluster.run(100)
  }

  end(): void {
    settleAndJudge(this.cluster, 5000)
  }
}

function isCommitted({ result }: TransactionRecord): boolean {
  return result?.type === 'committed'
}

function demand(check: Check, holds: boolean, complaint: string): void {
  if (!holds) throw new Violation(check, `in a trial, ${complaint}`)
}
