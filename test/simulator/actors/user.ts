import { callCodec, decodeEnvelope, encode, keyOf, Malformed, timeOf, type Epochs, type KeyPair } from '@psephos/core'
import {
  Client,
  SnapshotReads,
  type Answer,
  type Isolation,
  type ReadRequest,
  type Session,
  type Topic,
  type TransactResult,
} from '@psephos/protocol'
import { AttemptLog } from '../checks/attempt-log.js'
import { checkGenuine } from '../checks/forgery.js'
import type { QueryRecord, ServiceRecord, TransactionRecord } from '../checks/history.js'
import { Violation } from '../checks/violation.js'
import type { Cluster } from '../cluster.js'
import { callOf, type Step } from '../workload/program.js'
import { Host } from '../world/network.js'
import { FORGED_ANSWER } from './lying-gateway.js'

export interface CallOptions {
  timeoutMs: number
  /** Another caller, whose driver this user then is. */
  signer?: KeyPair | undefined
  /** With one, that caller makes grants. */
  session?: Session | undefined
  idempotencyKey?: string | undefined
}

export interface AskOptions<A> extends Pick<ReadRequest, 'timeoutMs' | 'agreement'> {
  /** Whether one member's answer proves itself. */
  accept?: (answer: A, epochs: Epochs) => boolean
}

/** An application that runs the real client, and writes down all that it is told. */
export class User {
  readonly host: Host
  #client: Client | undefined
  #whenReady: (() => void)[] = []
  #lastCommitUs = 0
  /** Calls that have not ended. */
  pending = 0
  /** The same application's clients of other shards, which start and crash with it. */
  siblings: readonly User[] = []

  constructor(
    private readonly cluster: Cluster,
    readonly name: string,
  ) {
    this.host = new Host(cluster.qualified(name))
    const log = new AttemptLog(cluster)
    this.host.overhear = (frame) => log.hear(frame)
  }

  start(): void {
    if (this.#client) return
    const { network, jitter, keys, id, callers } = this.cluster
    this.#client = new Client({
      network: id,
      key: callers[this.name]!,
      clock: network.boot(this.host),
      random: (length) => jitter.bytes(length),
      verify: keys.verify,
      onCommittee: ({ members }) => {
        if (members.every(({ key }) => this.cluster.nodeKeys.has(key))) return
        throw new Violation('forgery', `${this.name} followed a forged change of membership`)
      },
      onReady: () => this.#whenReady.splice(0).forEach((action) => action()),
    })
    network.listen(this.host, this.#client)
    for (const sibling of this.siblings) sibling.start()
  }

  crash(): void {
    this.cluster.network.kill(this.host)
    this.cluster.trace?.note(this.name, 'crashes')
    this.#client = undefined
    this.#whenReady = []
    this.#lastCommitUs = this.pending = 0
    for (const sibling of this.siblings) if (sibling.#client) sibling.crash()
  }

  transact(steps: readonly Step[], options: CallOptions, done?: () => void): TransactionRecord {
    const { cluster } = this
    const { timeoutMs, idempotencyKey, session, signer = cluster.callers[this.name]! } = options
    const record: TransactionRecord = { id: undefined, steps, caller: keyOf(signer), result: undefined }
    this.call((client) => {
      record.id = client.transact({ signer, session, calls: [callOf(steps)], idempotencyKey, timeoutMs }, (result) => {
        cluster.reach(`told ${result.type}`)
        this.hear(record, result)
        done?.()
      }).id
      cluster.history.transactions.push(record)
      cluster.trace?.note(this.host.name, `submits ${record.id}: ${JSON.stringify(steps)} ${idempotencyKey ?? ''}`)
    })
    return record
  }

  /** A transaction has ended. */
  hear(record: TransactionRecord, result: TransactResult): void {
    record.result = result
    const certificate = 'receipt' in result ? result.receipt.certificate : 'certificate' in result && result.certificate
    if (certificate) checkGenuine(this.name, 'believed', certificate.votes[0]?.signature.value ?? '')
    if (result.type === 'committed') {
      this.#lastCommitUs = Math.max(this.#lastCommitUs, timeOf(result.receipt.certificate.attempt))
    }
    this.pending--
    this.cluster.trace?.note(this.host.name, `is told of ${record.id}: ${result.type}`)
  }

  query(steps: readonly Step[], options: CallOptions, done?: () => void): QueryRecord {
    const { cluster } = this
    const { timeoutMs, signer = cluster.callers[this.name]! } = options
    const record: QueryRecord = { steps, caller: keyOf(signer), notBeforeUs: this.#lastCommitUs, result: undefined }
    this.call((client) => {
      const askedUs = cluster.nowUs
      const body = encode(callCodec, callOf(steps))
      client.read({ signer, topic: 'query', body, timeoutMs, agreement: 'commit' }, (result) => {
        record.result = result
        this.pending--
        if (result.type === 'answered') {
          this.#checkAnswer(result.answer)
          cluster.freshness.checkQuery(this.name, askedUs, result.timeUs)
        }
        cluster.reach(`query ${result.type}`)
        cluster.trace?.note(this.name, `is told of query ${JSON.stringify(steps)}: ${JSON.stringify(result)}`)
        done?.()
      })
      cluster.history.queries.push(record)
    })
    return record
  }

  /** The reads of one interactive transaction. `done` hears only of those that are answered. */
  reader(isolation: Isolation, timeoutMs: number): (step: Step, done: (seen: string, timeUs: number) => void) => void {
    const asker = { signer: this.cluster.callers[this.name]! }
    let snapshot: SnapshotReads | undefined
    return (step, done) =>
      this.call((client) => {
        if (!snapshot || isolation === 'serializable') snapshot = new SnapshotReads(client)
        snapshot.read(
          callOf([step]),
          asker,
          () => timeoutMs,
          (result) => {
            this.pending--
            this.cluster.trace?.note(this.name, `is told of ${isolation} ${JSON.stringify([step, result])}`)
            if (result.type !== 'answered') return
            this.#checkAnswer(result.answer)
            if (result.outcome?.type === 'returned') done(result.outcome.results[0]!, result.timeUs)
          },
        )
      })
  }

  ask<Q, A>(topic: Topic<Q, A>, question: Q, { accept, ...options }: AskOptions<A>): ServiceRecord<Q, A> {
    const { cluster, name } = this
    const notBeforeUs = this.#lastCommitUs
    const asked = { user: name, topic, question, notBeforeUs, votesBefore: cluster.history.commitVotes.length }
    const record: ServiceRecord<Q, A> = { ...asked, hasEnded: false, answer: undefined }
    this.call((client) => {
      const proves = ({ body }: { body: string }): boolean => {
        try {
          return accept!(decodeEnvelope(topic.answer, body), client.epochs)
        } catch (error) {
          if (error instanceof Malformed) return false
          throw error
        }
      }
      const request = { signer: cluster.callers[name]!, topic: topic.name, body: encode(topic.question, question) }
      client.read({ ...request, ...options, accept: accept && proves }, (result) => {
        record.hasEnded = true
        this.pending--
        cluster.trace?.note(name, `is told of ${topic.name} ${request.body}: ${JSON.stringify(result)}`)
        if (result.type !== 'answered' || result.answer.type !== 'body') return
        this.#checkAnswer(result.answer)
        record.answer = decodeEnvelope(topic.answer, result.answer.body)
        cluster.reach(`${topic.name} answered`)
      })
      cluster.history.services.push(record)
    })
    return record
  }

  #checkAnswer(answer: Answer): void {
    if (answer.type !== 'body' || answer.body !== FORGED_ANSWER.body) return
    throw new Violation('forgery', `${this.name} believed a forged answer`)
  }

  /** Begins a call once its client is ready. Whoever ends it must count it off `pending`. */
  call(action: (client: Client) => void): void {
    const client = this.#client
    if (!client) return
    this.pending++
    if (client.isReady) this.host.process!.defer(() => action(client))
    else this.#whenReady.push(() => action(client))
  }
}
