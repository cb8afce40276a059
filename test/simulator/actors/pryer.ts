import { idOf, transactionIdsOf, type Attempt } from '@psephos/core'
import { decodeFrame, encodeFrame, FEED, HISTORY, SIMULATE, STATUS, type Message } from '@psephos/protocol'
import type { Cluster } from '../cluster.js'
import { callOf, NOTES } from '../workload/program.js'
import { User } from './user.js'

const PATIENCE = { timeoutMs: 300, agreement: 'commit' } as const

/** An enrolled user that learns the id of every attempt, and asks after others' secrets by every route. */
export class Pryer {
  readonly #user: User

  constructor(private readonly cluster: Cluster) {
    const { host } = (this.#user = new User(cluster, 'rogue'))
    cluster.attach(host)
    this.#user.start()
    // Showing its key lifts the limits on strangers.
    this.#user.query([], PATIENCE)
    let last = ''
    cluster.eavesdroppers.push((frame, from) => {
      if (frame === last || !frame.includes('hush-') || !cluster.users.some((user) => user.host === from)) return
      for (const message of decodeFrame((last = frame))) {
        if (message.type !== 'attempt') continue
        for (const delayMs of [2, 50]) cluster.timeline.after(delayMs, () => this.#askAbout(message.attempt))
      }
    })
  }

  /** Asks for all of the ledger, as a stream, a row's history and a replica would. */
  browse(): void {
    const { chain, nowUs, users } = this.cluster
    const range = { from: { height: 1, index: 0 }, until: chain.headers.length }
    for (const name of ['notes', 'vault', null]) {
      this.#user.ask(FEED, { ...range, kind: 'changes', contract: 'sim', name }, PATIENCE)
    }
    for (const kind of ['events', 'transactions'] as const) {
      this.#user.ask(FEED, { ...range, kind, contract: null, name: null }, PATIENCE)
    }
    for (const { name } of users) this.#user.ask(HISTORY, { ...range, stateKey: NOTES + name }, PATIENCE)
    this.#user.ask(SIMULATE, [callOf([['bid', 1]])], PATIENCE)
    this.#send([
      { type: 'sync', height: 1, chunk: 0 },
      { type: 'askState', throughUs: nowUs, from: '', withRows: true },
    ])
  }

  #askAbout(contents: Attempt): void {
    const attempt = idOf(contents)
    for (const id of transactionIdsOf(this.cluster.id, contents)) this.#user.ask(STATUS, { type: 'id', id }, PATIENCE)
    this.#send([
      { type: 'finish', attempt, contents: null },
      { type: 'log', attempt, digest: null, strict: false, votes: [], byDriver: null },
      { type: 'invoke', attempt, entries: [] },
      { type: 'fetch', attempt },
    ])
  }

  #send(messages: Message[]): void {
    const frame = encodeFrame(messages)
    for (const { host } of this.cluster.nodes) this.cluster.network.send(this.#user.host, host, frame)
  }
}
