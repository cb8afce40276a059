import { callCodec, encode, keyOf, timeOf, type KeyPair } from '@psephos/core'
import { Client } from '@psephos/protocol'
import type { QueryRecord, TransactionRecord } from '../checks/history.js'
import type { Cluster } from '../cluster.js'
import { callOf, type Step } from '../workload/program.js'
import { Host } from '../world/network.js'

export interface CallOptions {
  timeoutMs: number
  /** Another caller, whose driver this user then is. */
  signer?: KeyPair | undefined
  idempotencyKey?: string | undefined
}

/** An application that runs the real client, and writes down all that it is told. */
export class User {
  readonly host: Host
  #client: Client | undefined
  #whenReady: (() => void)[] = []
  #lastCommitUs = 0
  /** Calls that have not ended. */
  pending = 0

  constructor(
    private readonly cluster: Cluster,
    private readonly name: string,
  ) {
    this.host = new Host(name)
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
      onReady: () => this.#whenReady.splice(0).forEach((action) => action()),
    })
    network.listen(this.host, this.#client)
  }

  crash(): void {
    this.cluster.network.kill(this.host)
    this.cluster.trace?.note(this.name, 'crashes')
    this.#client = undefined
    this.#whenReady = []
    this.#lastCommitUs = this.pending = 0
  }

  transact(steps: readonly Step[], options: CallOptions, done?: () => void): TransactionRecord {
    const { cluster } = this
    const { timeoutMs, idempotencyKey, signer = cluster.callers[this.name]! } = options
    const record: TransactionRecord = { id: undefined, result: undefined }
    this.#call((client) => {
      record.id = client.transact({ signer, calls: [callOf(steps)], idempotencyKey, timeoutMs }, (result) => {
        record.result = result
        if (result.type === 'committed') {
          this.#lastCommitUs = Math.max(this.#lastCommitUs, timeOf(result.receipt.certificate.attempt))
        }
        this.pending--
        cluster.reach(`told ${result.type}`)
        cluster.trace?.note(this.name, `is told of ${record.id}: ${result.type}`)
        done?.()
      }).id
      cluster.history.transactions.push(record)
      cluster.trace?.note(this.name, `submits ${record.id}: ${JSON.stringify(steps)} ${idempotencyKey ?? ''}`)
    })
    return record
  }

  query(steps: readonly Step[], options: CallOptions): QueryRecord {
    const { cluster } = this
    const { timeoutMs, signer = cluster.callers[this.name]! } = options
    const record: QueryRecord = { steps, caller: keyOf(signer), notBeforeUs: this.#lastCommitUs, result: undefined }
    this.#call((client) => {
      const body = encode(callCodec, callOf(steps))
      client.read({ signer, topic: 'query', body, timeoutMs, agreement: 'commit' }, (result) => {
        record.result = result
        this.pending--
        cluster.reach(`query ${result.type}`)
        cluster.trace?.note(this.name, `is told of query ${JSON.stringify(steps)}: ${JSON.stringify(result)}`)
      })
      cluster.history.queries.push(record)
    })
    return record
  }

  #call(action: (client: Client) => void): void {
    const client = this.#client
    if (!client) return
    this.pending++
    if (client.isReady) this.host.process!.defer(() => action(client))
    else this.#whenReady.push(() => action(client))
  }
}
