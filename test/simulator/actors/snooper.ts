import {
  callCodec,
  encode,
  hashStatement,
  keyOf,
  LEDGER,
  LIMITS,
  type Call,
  type Grant,
  type Hash,
  type Hex,
  type KeyPair,
  type Signed,
} from '@psephos/core'
import {
  AS_OF,
  decodeFrame,
  encodeFrame,
  FEED,
  HEADER,
  HISTORY,
  SEAL,
  SIMULATE,
  SNAPSHOT,
  STATUS,
  type Link,
  type LinkListener,
  type Topic,
} from '@psephos/protocol'
import { hashRead } from '../../../packages/protocol/src/wire/messages.js'
import type { GrantedRead } from '../checks/granted-reads.js'
import type { Cluster } from '../cluster.js'
import { callOf, NOTES, ROWS } from '../workload/program.js'
import { Host } from '../world/network.js'
import { Counterfeiter } from './counterfeiter.js'
import { Forger } from './forger.js'

type Question = { topic: string; body: string }

/** How a read differs from one that carol has granted to the snooper, for every contract. */
interface Twist {
  user?: string
  grant?: Partial<Grant>
  /** The grant that it carries, in place of the one that it names. */
  carries?: (grant: Grant) => Signed<'grant'>
  driver?: KeyPair
  agoUs?: number
}

const questionOf = <Q>({ name, question }: Topic<Q, unknown>, asked: Q): Question => ({
  topic: name,
  body: encode(question, asked),
})
const queryOf = (call: Call): Question => ({ topic: 'query', body: encode(callCodec, call) })
const CALL = callOf([['get', `${ROWS}any`]])
const ANY_SEAL = questionOf(SEAL, { throughUs: 0 })
const [LISTED, UNLISTED] = [{ contracts: ['sim'] }, { contracts: ['other'] }]

/** A Byzantine driver that holds users' grants, and asks every replica for more than they cover. */
export class Snooper implements LinkListener {
  readonly reads = new Map<Hash, GrantedRead>()
  readonly #links = new Set<Link>()
  readonly #key: KeyPair

  constructor(private readonly cluster: Cluster) {
    const host = new Host('snooper')
    this.#key = cluster.keys.create('snooper')
    cluster.attach(host)
    cluster.network.boot(host)
    cluster.network.listen(host, this)
  }

  opened(link: Link): void {
    this.#links.add(link)
  }

  closed(link: Link): void {
    this.#links.delete(link)
  }

  received(link: Link, frame: string): void {
    for (const message of decodeFrame(frame)) {
      if (message.type !== 'answer' || message.answer.type !== 'body') continue
      this.reads.get(message.byMember.statement.read)!.answeredBy.add(link.remoteKey!)
    }
  }

  /** Each of these has one flaw in who signed, or when. */
  tryBadGrants(): void {
    const { cluster } = this
    const { nowUs, callers } = cluster
    const forged = new Counterfeiter(cluster).falsely(this.#grant({}), keyOf(callers.carol!))
    const twists: Record<string, Twist> = {
      'signed by another driver': { driver: callers.rogue },
      "under another user's grant": { carries: (grant) => this.#signed('bob', grant) },
      'under a wider grant than it names': { grant: LISTED, carries: () => this.#signed('carol', this.#grant({})) },
      'under a grant that has not begun': { grant: { fromUs: nowUs + 5e6, untilUs: nowUs + 6e6 } },
      'under a grant of more than a day': { grant: { untilUs: nowUs + LIMITS.grantMs * 1000 } },
      'at a time before its grant': { grant: { fromUs: nowUs - 1e5 }, agoUs: 2e5 },
      ...Object.fromEntries(forged.map((grant, at) => [`under forged grant ${at}`, { carries: () => grant }])),
    }
    for (const question of [queryOf(CALL), ANY_SEAL]) {
      this.#ask(undefined, question, {})
      for (const [flaw, twist] of Object.entries(twists)) this.#ask(flaw, question, twist)
    }
  }

  /** The replicas see the grant while it is good. Afterwards the driver dates its read back into the span. */
  outliveGrant(): void {
    const { nowUs, timeline } = this.cluster
    const grant = { fromUs: nowUs - 1e6, untilUs: nowUs + 1e5 }
    this.#ask(undefined, ANY_SEAL, { grant })
    timeline.after(300, () => this.#ask('under a grant that has ended', ANY_SEAL, { grant, agoUs: 3e5 }))
  }

  /** Every kind of read, under a list that has its contract and under one that has not. */
  tryLists(carolsOwn: Hex): void {
    const { chain, nowUs } = this.cluster
    const range = { from: { height: 1, index: 0 }, until: chain.headers.length }
    const feed = { ...range, kind: 'changes', contract: 'sim', name: 'rows' } as const
    const questions = [
      queryOf(CALL),
      queryOf({ contract: LEDGER, method: 'get', args: '{"contract":"sim"}' }),
      questionOf(SNAPSHOT, { height: 1, call: CALL }),
      questionOf(AS_OF, { timeUs: nowUs - 1.5e6, call: CALL }),
      questionOf(SIMULATE, [CALL]),
      questionOf(FEED, feed),
      questionOf(HISTORY, { ...range, stateKey: `${ROWS}any` }),
      questionOf(STATUS, { type: 'id', id: carolsOwn }),
    ]
    for (const question of questions) {
      this.#ask(undefined, question, { grant: LISTED })
      this.#ask('outside its list', question, { grant: UNLISTED })
    }
    const everyEvent = questionOf(FEED, { ...feed, kind: 'events', contract: null, name: null })
    this.#ask(undefined, everyEvent, {})
    this.#ask('of every contract, under a list', everyEvent, { grant: LISTED })
    this.#ask('of a built-in contract, under a list', queryOf({ ...CALL, contract: '_users' }), {
      grant: { contracts: ['_users'] },
    })
  }

  /** What an officer may read, under that officer's grant with a list. The secrecy check sees what comes back. */
  tryOverseeing(othersSecret: Hex): void {
    const range = { from: { height: 1, index: 0 }, until: this.cluster.chain.headers.length }
    const twist = { user: 'officer', grant: LISTED }
    const header = questionOf(HEADER, { height: 1 })
    this.#ask(undefined, header, { user: 'officer' })
    this.#ask(undefined, questionOf(FEED, { ...range, kind: 'events', contract: 'sim', name: null }), twist)
    for (const question of [
      header,
      questionOf(HISTORY, { ...range, stateKey: `${NOTES}alice` }),
      questionOf(STATUS, { type: 'id', id: othersSecret }),
      ...['vault', null].map((name) => questionOf(FEED, { ...range, kind: 'changes', contract: 'sim', name })),
      questionOf(FEED, { ...range, kind: 'transactions', contract: 'sim', name: null }),
    ])
      this.#ask("of an overseer's, under a list", question, twist)
  }

  /** Under one and the same grant, before its user is revoked and after. */
  tryAsLeaver(isRevoked: boolean): void {
    const fromUs = this.cluster.genesis.timeMs * 1000
    const twist = { user: 'leaver', grant: { fromUs, untilUs: fromUs + 3600e6 } }
    for (const question of [queryOf(CALL), ANY_SEAL])
      this.#ask(isRevoked ? 'for a user who is revoked' : undefined, question, twist)
  }

  #grant(change: Partial<Grant>): Grant {
    const { nowUs } = this.cluster
    const driver = keyOf(this.#key)
    return { type: 'grant', driver, fromUs: nowUs - 1e6, untilUs: nowUs + 5e6, contracts: null, ...change }
  }

  #signed(user: string, grant: Grant): Signed<'grant'> {
    return new Forger(this.cluster, this.cluster.callers[user]!).sign(grant, 0)
  }

  #ask(flaw: string | undefined, question: Question, twist: Twist): void {
    const { cluster } = this
    const { user = 'carol', driver = this.#key, agoUs = 0 } = twist
    const statement = this.#grant(twist.grant ?? {})
    const read = {
      caller: keyOf(cluster.callers[user]!),
      nonce: `${this.reads.size}`,
      deadlineUs: cluster.nowUs + 5e6,
      ...question,
      grant: hashStatement(statement),
    }
    const id = hashRead(cluster.id, read)
    this.reads.set(id, { ...question, flaw, answeredBy: new Set() })
    const byCaller = new Forger(cluster, driver).sign({ type: 'read', id }, 0)
    const grant = twist.carries?.(statement) ?? this.#signed(user, statement)
    const frame = encodeFrame([{ type: 'ask', read, byCaller, grant, epoch: 0, timeUs: cluster.nowUs - agoUs }])
    for (const link of this.#links) link.send(frame)
  }
}
