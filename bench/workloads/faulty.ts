import { Batch, keyOf, randomBytes, type KeyPair } from '@psephos/core'
import { encodeValue } from '@psephos/core/values'
import {
  Client,
  decodeFrame,
  encodeFrame,
  type Link,
  type LinkListener,
  type Message,
  type MessageOf,
  type TransactResult,
} from '@psephos/protocol'
import { openTransport, systemClock, type Transport } from '@psephos/transport'
import type { Founded } from '../harness/founding.js'
import type { Step } from '../harness/load.js'
import { sdk } from '../harness/product.js'
import type { Transfers } from './transfers.js'

/** Basil's faulty clients (§6.4), and one that keeps the rules to compare them with. */
export type Behaviour = 'correct' | 'stall-early' | 'stall-late' | 'equivocate'

/** What each behaviour never sends, and never listens to. None finishes another's attempt. */
const FILTERS: Record<Behaviour, { unsent: Message['type'][]; unheard: Message['type'][] }> = {
  correct: { unsent: [], unheard: [] },
  'stall-early': { unsent: [], unheard: ['vote', 'held', 'decided', 'receipt'] },
  'stall-late': { unsent: ['decided'], unheard: ['held'] },
  equivocate: { unsent: ['decided'], unheard: ['held', 'logged'] },
}

/** Shorter than the time after which a driver repeats itself. */
const GIVE_UP_MS = 200
const TICK_MS = 5

/**
 * The real driver, with a filter on its links. Its transfers move nothing, so the balances do not depend on which of
 * them commit, but they hold their two accounts as any other does.
 */
export class FaultyClients {
  behaviour: Behaviour = 'correct'
  readonly #key: KeyPair = sdk.generateKey()
  /** A broadcast is decoded once: the filter's work is taken from the correct clients' cores. */
  #last = { frame: '', messages: [] as readonly Message[] }
  #client!: Client
  #transport!: Transport

  private constructor(
    private readonly founded: Founded,
    private readonly transfers: Transfers,
    /** They act as the last this many users. */
    private readonly count: number,
  ) {}

  static async connect(founded: Founded, transfers: Transfers, count: number): Promise<FaultyClients> {
    const clients = new FaultyClients(founded, transfers, count)
    const { genesisHash: network, members } = founded.profile
    const ready = new Promise<void>((onReady) => {
      clients.#client = new Client({ network, key: clients.#key, clock: systemClock, random: randomBytes, onReady })
    })
    clients.#transport = await openTransport({ network, listener: clients.#filtered() })
    clients.#transport.setPeers(members)
    await ready
    return clients
  }

  transfer(lane: number): Promise<TransactResult> {
    const user = this.founded.users.length - 1 - (lane % this.count)
    const args = encodeValue({ ...this.transfers.choose(user), amount: 0n })
    const request = {
      signer: this.founded.users[user]!,
      calls: [{ contract: this.transfers.contract, method: 'transfer', args }],
      timeoutMs: this.behaviour === 'correct' ? 30_000 : GIVE_UP_MS,
    }
    return new Promise((done) => this.#client.transact(request, done))
  }

  /** A client that stalls waits for nothing, so it is given its pace: this many transfers with each of `step`'s. */
  alongside(step: Step, ratio: number): Step {
    let [due, sent] = [0, 0]
    return (lane) => {
      for (due += ratio; sent + 1 <= due;) void this.transfer(sent++)
      return step(lane)
    }
  }

  /** Gives the function that stops it. */
  sendAt(perSecond: number): () => void {
    const startMs = performance.now()
    let sent = 0
    const timer = setInterval(() => {
      while (sent < ((performance.now() - startMs) * perSecond) / 1000) void this.transfer(sent++)
    }, TICK_MS)
    return () => clearInterval(timer)
  }

  async close(): Promise<void> {
    this.#client.close()
    await this.#transport.close()
  }

  #filtered(): LinkListener {
    const client = this.#client
    const wrapped = new WeakMap<Link, Link>()
    return {
      opened: (link) => {
        const place = this.founded.profile.members.findIndex(({ key }) => key === link.remoteKey)
        const send = (frame: string): void => this.#pass(frame, 'unsent', place % 2 === 1, (rest) => link.send(rest))
        wrapped.set(link, { remoteKey: link.remoteKey, send })
        client.opened(wrapped.get(link)!)
      },
      received: (link, frame) =>
        this.#pass(frame, 'unheard', false, (rest) => client.received(wrapped.get(link)!, rest)),
      // A driver that knew of too few links would stop sending.
      closed: () => {},
    }
  }

  #pass(frame: string, filter: 'unsent' | 'unheard', mayLie: boolean, onward: (frame: string) => void): void {
    const dropped = FILTERS[this.behaviour][filter]
    if (dropped.length === 0) return onward(frame)
    const messages = this.#last.frame === frame ? this.#last.messages : decodeFrame(frame)
    this.#last = { frame, messages }
    const kept = messages.filter(({ type }) => !dropped.includes(type))
    if (mayLie && this.behaviour === 'equivocate' && kept.some(({ type }) => type === 'log')) {
      onward(encodeFrame(this.#withAborts(kept)))
    } else if (kept.length === messages.length) onward(frame)
    else if (kept.length > 0) onward(encodeFrame(kept))
  }

  /** Asks to log abort wherever the driver asked to log commit. */
  #withAborts(messages: Message[]): Message[] {
    const batch = new Batch(this.founded.profile.genesisHash, keyOf(this.#key), 0)
    const toAbort = (log: MessageOf<'log'>): Message => {
      return { ...log, digest: null, byDriver: batch.add({ type: 'decide', attempt: log.attempt, digest: null }) }
    }
    const changed = messages.map((message) => (message.type === 'log' ? toAbort(message) : message))
    if (batch.size > 0) batch.finish(this.#key.sign(batch.close()))
    return changed
  }
}
