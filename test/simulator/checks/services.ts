import { hashIntent, type Infer } from '@psephos/core'
import { FEED, HISTORY, SIMULATE, SNAPSHOT, STATUS, type FeedPage, type Topic } from '@psephos/protocol'
import type { Cluster } from '../cluster.js'
import { eventsOf } from '../workload/executor.js'
import { ROWS, stepsOf } from '../workload/program.js'
import { entriesOf, type Block, type Entry } from './chain.js'
import type { ServiceRecord } from './history.js'
import { Model } from './model.js'
import { checkReceipt } from './neighbours.js'
import { expectSame, type Replayed } from './replay.js'
import { thresholdsOf } from './thresholds.js'
import { Violation } from './violation.js'

/** A transaction in its place, with the state after it. */
interface Moment {
  height: number
  index: number
  transaction: Entry
  rows: ReadonlyMap<string, string>
}

/** Every answer that a correct client took from a read service is the one that the chain gives. */
export function checkServices(cluster: Cluster, blocks: readonly Block[], { committees }: Replayed): void {
  const answered = cluster.history.services.filter(({ answer }) => answer !== undefined)
  if (answered.length === 0) return
  const model = new Model(cluster.genesisState)
  const moments = blocks.flatMap(({ header: { height }, bundles }) =>
    entriesOf(bundles).map((transaction, index) => {
      model.run(stepsOf(transaction.intent.calls))
      return { height, index, transaction, rows: new Map(model.rows) }
    }),
  )
  const past = new Past(cluster, moments)
  for (const record of answered) {
    const name = `${record.user}'s ${record.topic.name} ${JSON.stringify(record.question)}`
    if (isOf(SNAPSHOT, record)) {
      const { height, call } = record.question
      const state = new Model(past.rowsAfter((moment) => moment.height <= height))
      expectSame('service', name, record.answer, state.run(stepsOf([call])).outcome)
    } else if (isOf(SIMULATE, record)) past.checkSimulation(name, record, committees)
    else if (isOf(HISTORY, record)) expectSame('service', name, linesOf(record.answer), past.history(record.question))
    else if (isOf(FEED, record)) expectSame('service', name, linesOf(record.answer), past.feed(record))
    else if (isOf(STATUS, record)) past.checkProof(name, record.answer)
  }
}

type Answered<T> = T extends Topic<infer Q, infer A> ? ServiceRecord<Q, A> & { answer: A } : never

function isOf<T extends { name: string }>({ name }: T, record: ServiceRecord): record is Answered<T> {
  return record.topic.name === name
}

function linesOf({ entries }: FeedPage): unknown[] {
  return entries.flatMap(({ height, index, events, writes }) => [
    ...events.map(([, event]) => [height, index, event]),
    ...writes.map(([, ...write]) => [height, index, write]),
  ])
}

class Past {
  constructor(
    private readonly cluster: Cluster,
    private readonly moments: readonly Moment[],
  ) {}

  rowsAfter(isPast: (moment: Moment) => boolean): ReadonlyMap<string, string> {
    return this.moments.findLast(isPast)?.rows ?? new Map(this.cluster.genesisState)
  }

  history({ stateKey, from, until }: Infer<typeof HISTORY.question>): unknown[] {
    const first = this.cluster.genesisState.filter(([key]) => key === stateKey && from.height === 0)
    return [
      ...first.map(([key, value]) => [0, 0, [key, 'put', value]]),
      ...this.#writes(until, (key) => key === stateKey),
    ]
  }

  feed({ question: { kind, name, until }, user }: Answered<typeof FEED>): unknown[] {
    if (kind === 'changes') return this.#writes(until, (key) => name === 'rows' && key.startsWith(ROWS))
    return this.#lines(until, ({ intent, effects }) =>
      effects.outcome.type === 'failed' ? [] : eventsOf(stepsOf(intent.calls)).filter(({ to }) => to!.includes(user)),
    )
  }

  /**
   * It leaves no marks, so it may miss a write that comes late, whatever that one's timestamp. Up to its client's last
   * commit, it misses none that a commit quorum may have voted for when it was asked.
   */
  checkSimulation(name: string, record: Answered<typeof SIMULATE>, committees: Replayed['committees']): void {
    const { question, answer, notBeforeUs, votesBefore } = record
    const { history, faulty, genesisState } = this.cluster
    const keys = stepsOf(question).map(([, key]) => key)
    const votes = history.commitVotes.slice(0, votesBefore)
    const mustBeSeen = ({ transaction: { attempt, certificate, effects } }: Moment): boolean => {
      const voters = new Set(votes.filter((vote) => vote.attempt === certificate.attempt).map(({ voter }) => voter))
      const isLate = voters.size + faulty.size < thresholdsOf(committees[attempt.epoch]!).commitQuorum
      return attempt.timeUs <= notBeforeUs && !isLate && effects.writes.some(([key]) => keys.includes(key))
    }
    const states = [new Map(genesisState), ...this.moments.map(({ rows }) => rows)].slice(
      this.moments.findLastIndex(mustBeSeen) + 1,
    )
    const outcomes = states.map((rows) => JSON.stringify(new Model(rows).run(stepsOf(question)).outcome))
    if (!outcomes.includes(JSON.stringify(answer.outcome))) {
      throw new Violation('service', `${name} gave ${JSON.stringify(answer.outcome)}, and not one of ${outcomes}`)
    }
  }

  checkProof(name: string, answer: Infer<typeof STATUS.answer>): void {
    if (answer.type !== 'committed') return
    const { receipt, inclusion } = answer.evidence
    const found = this.moments.find(
      ({ transaction }) =>
        transaction.certificate.attempt === receipt.certificate.attempt &&
        transaction.index === (receipt.position?.index ?? 0),
    )
    if (!found)
      throw new Violation('service', `${hashIntent(this.cluster.id, receipt.intent)} is proved, but not sealed`)
    expectSame('service', `the outcome in ${name}`, receipt.opening.outcome, found.transaction.effects.outcome)
    checkReceipt(this.cluster, found.transaction.attempt, receipt)
    if (!inclusion) return
    const place = [inclusion.block.header.height, inclusion.index]
    expectSame('service', `the place in ${name}`, place, [found.height, found.index])
  }

  #writes(until: number, isWanted: (key: string) => boolean): unknown[] {
    return this.#lines(until, ({ effects }) => effects.writes.filter(([key]) => isWanted(key)))
  }

  #lines(until: number, partsOf: (transaction: Entry) => unknown[]): unknown[] {
    return this.moments
      .filter(({ height }) => height <= until)
      .flatMap(({ height, index, transaction }) => partsOf(transaction).map((part) => [height, index, part]))
  }
}
