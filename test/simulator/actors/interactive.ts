import { mustHold, type Isolation } from '@psephos/protocol'
import type { InteractiveRecord } from '../checks/history.js'
import type { Cluster } from '../cluster.js'
import { awaitSeal } from '../workload/inquiries.js'
import { COUNTERS, ROWS, type Step } from '../workload/program.js'
import { PLOTS, Random } from '../world/random.js'
import type { User } from './user.js'

const SHARE_OF_STORIES = 0.1
const WHOLE: Step[] = [
  ['scan', ROWS, `${ROWS}~`, 10, false],
  ['get', `${COUNTERS}x`],
]

/** Interactive transactions at both levels of isolation, on the rows of the story's load. Its draws are its own. */
export class Interactions {
  readonly #random: Random
  readonly #isInPlot: boolean
  #serial = 0

  constructor(private readonly cluster: Cluster) {
    this.#random = new Random(677 * PLOTS + (cluster.options.seed % PLOTS))
    this.#isInPlot = this.#random.chance(SHARE_OF_STORIES)
  }

  /** While the faults strike. */
  begin(moments: readonly number[]): void {
    if (!this.#isInPlot) return
    const { timeline, users } = this.cluster
    const random = this.#random
    for (let count = random.between(2, 4); count > 0; count--)
      timeline.after(random.pick(moments) + random.between(-5, 5), () => this.#start(random.pick(users), 300))
  }

  /** Once all is healed: a race of both levels, and a snapshot that outlasts the seal of its time. */
  async end(user: User, withinMs: number): Promise<void> {
    if (!this.#isInPlot) return
    const { cluster } = this
    const settle = () => cluster.playUntil(() => user.pending === 0)
    const write = (steps: Step[]) => (user.transact(steps, { timeoutMs: withinMs }), settle())
    for (let count = 4; count > 0; count--) this.#start(user, withinMs)
    await settle()

    const [record, read] = this.#open(user, 'snapshot', withinMs)
    await write([...cluster.generator.blind(), ['put', cluster.generator.someRow(), this.#nextValue()]])
    read(WHOLE[0]!, () => {})
    await settle()
    await write([['put', cluster.generator.someRow(), this.#nextValue()], ...cluster.generator.blind()])
    awaitSeal(user, cluster.nowUs, withinMs)
    await settle()
    for (const step of [...WHOLE, ...cluster.generator.query()]) read(step, () => {})
    await settle()
    if (record.reads.length > WHOLE.length) cluster.reach('snapshot read after its seal')
  }

  /** Reads a range or a row, and then the row that it writes. Or it gives up, if a read is not answered. */
  #start(user: User, timeoutMs: number): void {
    const { generator } = this.cluster
    const random = this.#random
    const [record, read] = this.#open(user, random.pick(['serializable', 'snapshot']), timeoutMs)
    const row = generator.someRow()
    const commit = (): void => {
      const held = mustHold(record.isolation, record.reads, ([step]) => step[0] === 'get' && step[1] === row)
      const expectations = held.map(([step, seen]): Step => ['expect', step, seen])
      record.commit = user.transact([...expectations, ['put', row, this.#nextValue()]], { timeoutMs })
    }
    read(random.chance(0.5) ? WHOLE[0]! : ['get', generator.someRow()], () => read(['get', row], commit))
  }

  #open(user: User, isolation: Isolation, timeoutMs: number) {
    const record: InteractiveRecord = { isolation, reads: [], timeUs: undefined, commit: undefined }
    this.cluster.history.interactions.push(record)
    const reader = user.reader(isolation, timeoutMs)
    const read = (step: Step, then: () => void): void =>
      reader(step, (seen, timeUs) => {
        record.timeUs ??= timeUs
        record.reads.push([step, seen])
        then()
      })
    return [record, read] as const
  }

  /** Unlike any other that is written. */
  #nextValue(): number {
    return -1000 - ++this.#serial
  }
}
