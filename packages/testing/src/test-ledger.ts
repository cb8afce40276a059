import {
  decodeValue,
  isBuiltIn,
  transactionsOf,
  type Bundle,
  keyOf,
  memberOfUser,
  toPlainJson,
  type Signer,
} from '@psephos/core'
import { MAIN_SHARD } from '@psephos/protocol/shards'
import type { Deployment, Proposal, SessionOptions } from '@psephos/sdk'
import { checkOptions } from '@psephos/sdk/calls/values'
import { approveWith, deployWith } from '@psephos/sdk/governance'
import { Ledger } from '@psephos/sdk/ledger'
import { millisecondsOf, VirtualClock } from './clock.js'
import { artifactOf, type Code } from './code.js'
import { linkAll, startConsortium, type Consortium } from './consortium.js'
import { sharedCatalog } from './inline.js'
import { Keyring, type TestKey } from './keyring.js'
import type { LogLine, Network, TestNode } from './network.js'
import { membersAndUsersOf, checkMember, qualify, shardsOf, type TestLedgerOptions } from './options.js'
import type { TestClock } from './test-clock.js'

const SETTLE_MS = 100

export interface TestEvent {
  /** The transaction's. */
  readonly id: string
  readonly contract: string
  readonly name: string
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- a test asserts what it is
  readonly data: any
}

interface User {
  readonly signer: Signer
  readonly roles: readonly string[]
}

/** What the ledgers of all shards share. A user has one key in every shard that its member is in. */
interface Shared {
  readonly consortium: Consortium
  readonly keyring: Keyring
  readonly sandbox: boolean
  readonly users: Map<string, User>
  /** By shard, `main` first. */
  readonly ledgers: Map<string, TestLedger>
}

/** A whole consortium in one process, as seen from one of its shards. */
export class TestLedger {
  readonly clock: TestClock
  /** For `verifyReceipt`. */
  readonly genesisHash: string
  readonly members: readonly string[]
  /** What the nodes have logged, the private reasons of their votes included. */
  readonly logs: readonly LogLine[]
  readonly #network: Network
  readonly #shared: Shared
  readonly #ledgers = new Map<Signer | object, Ledger>()
  /** Those with events, by attempt id, which sorts by time. */
  readonly #bundles = new Map<string, Bundle>()

  private constructor(network: Network, shared: Shared) {
    this.#network = network
    this.#shared = shared
    this.clock = shared.consortium.clock
    this.genesisHash = network.connection.network
    this.members = network.nodes.map(({ name }) => name)
    this.logs = network.logs
    for (const { replica } of network.nodes) {
      replica.watch((event) => {
        if (event.type !== 'decided') return
        const { id, bundle } = event.record
        if (bundle?.effects.some(({ events }) => events.length > 0)) this.#bundles.set(id, bundle)
      })
    }
  }

  static async start(options: TestLedgerOptions): Promise<TestLedger> {
    const { settings = {}, voters, now = Date.now() } = options
    const { sandbox = process.env.PSEPHOS_SANDBOX !== 'off' } = options
    const wanted = membersAndUsersOf(options)
    const clock = new VirtualClock(millisecondsOf(now))
    const keyring = new Keyring()
    const users = new Map([...wanted.roles].map(([id, roles]) => [id, { signer: keyring.create(), roles }]))
    const founder = (member: string) => ({
      name: member,
      users: [...users]
        .filter(([id]) => memberOfUser(id) === member)
        .map(([id, { signer, roles }]) => ({ name: id.split('@')[0]!, key: keyOf(signer), roles })),
    })
    const plans = shardsOf(options, wanted.members)
    const distinct = [...new Set(plans.flatMap(({ code }) => code))]
    // The interpreter compiles while the code is bundled.
    const [artifacts] = await Promise.all([
      Promise.all(distinct.map((code) => artifactOf(code, sandbox))),
      sharedCatalog(),
    ])
    const shards = plans.map(({ name, members, code }) => ({
      name,
      members: members.map(founder),
      artifacts: code.map((each) => artifacts[distinct.indexOf(each)]!),
    }))
    const consortium = await startConsortium({ shards, voters, clock, keyring })
    const shared: Shared = { consortium, keyring, sandbox, users, ledgers: new Map() }
    for (const network of consortium.networks) shared.ledgers.set(network.name, new TestLedger(network, shared))
    const ledgers = [...shared.ledgers.values()]
    for (const [member, byPolicy] of Object.entries(settings)) {
      for (const [policy, given] of Object.entries(byPolicy)) {
        const having = ledgers.filter((ledger) => ledger.members.includes(member) && ledger.#hasPolicy(policy))
        if (having.length === 0) throw new TypeError(`no policy is named ${policy}`)
        for (const ledger of having) ledger.setSettings(policy, given, member)
      }
    }
    await linkAll(consortium, ({ name }) => shared.ledgers.get(name)!.#officers()).catch(async (error: unknown) => {
      await ledgers[0]!.close()
      throw error
    })
    return ledgers[0]!
  }

  /** The same as this, for another shard. Users, the clock and `close` are common to all. */
  shard(name: string): TestLedger {
    const { ledgers } = this.#shared
    if (ledgers.has(name)) return ledgers.get(name)!
    throw new TypeError(`no shard is named ${name}; the shards are ${[...ledgers.keys()].join(', ')}`)
  }

  /**
   * The SDK's `Ledger`, as `alice`, `officer-2` or `dave@member-4`. Someone new is enrolled, with no roles. Give a key
   * to act as whoever holds it, enrolled or not. With a `session`, each call of this is a new `connect`.
   */
  as(user: string | Signer, options: { session?: SessionOptions } = {}): Ledger {
    checkOptions(options, ['session'])
    const { session } = options
    const signer = typeof user === 'string' ? this.#userNamed(user).signer : user
    const key = session === undefined ? signer : {}
    if (!this.#ledgers.has(key)) this.#ledgers.set(key, Ledger.over(this.#network.connection, signer, session))
    return this.#ledgers.get(key)!
  }

  /**
   * Approves as each of these users or, with none, as whoever it takes. Gives the proposal once the nodes have dealt
   * with it, or while it is still `pending`.
   */
  async approve<Result = unknown>(id: string, ...users: (string | Signer)[]): Promise<Proposal<Result>> {
    for (const user of users) await this.as(user).proposals.approve(id)
    const { proposals } = this.as(this.#holdersOf('auditor')[0]!)
    let proposal = await proposals.get<Result>(id)
    for (const need of users.length === 0 ? proposal.progress.keys() : []) {
      const { role, member } = proposal.progress[need]!
      for (const user of this.#holdersOf(role, member)) {
        const { approvedBy, needed } = proposal.progress[need]!
        if (proposal.state !== 'pending' || approvedBy.length >= needed) break
        if (user === proposal.caller || user === proposal.scheduledBy) continue
        await this.as(user).proposals.approve(id)
        proposal = await proposals.get<Result>(id)
      }
    }
    if (users.length === 0 && proposal.state === 'pending') {
      const roles = proposal.progress.map(({ role, member }) => `${role} of ${member ?? 'any member'}`)
      throw new Error(`too few users can approve it: give testLedger users with the roles ${roles.join('; ')}`)
    }
    while (proposal.state === 'approved') {
      await this.#network.connection.sleep(SETTLE_MS)
      proposal = await proposals.get<Result>(id)
    }
    return proposal
  }

  /** Deploys or upgrades these together, by the officers' votes. */
  async upgrade(...code: (Code | readonly Code[])[]): Promise<Deployment[]> {
    return deployWith(
      this.#officers(),
      await Promise.all((code.flat() as Code[]).map((each) => artifactOf(each, this.#shared.sandbox))),
    )
  }

  /** Every event committed so far, in order. Those of built-in contracts are given only if `contract` names one. */
  events({ contract, name }: { contract?: string; name?: string } = {}): TestEvent[] {
    const bundles = [...this.#bundles.keys()].sort().map((key) => this.#bundles.get(key)!)
    return transactionsOf(this.genesisHash, bundles).flatMap(({ id, effects }) => {
      return effects.events
        .filter((event) => (contract ? event.contract === contract : !isBuiltIn(event.contract)))
        .filter((event) => name === undefined || event.name === name)
        .map(({ contract, name, data }) => ({
          id,
          contract,
          name,
          data: decodeValue(data),
        }))
    })
  }

  /** Replaces the private settings of those members or, with none, of every member. */
  setSettings(policy: string, settings: unknown, ...members: string[]): void {
    for (const node of this.#nodesOf(members)) {
      if (!this.#hasPolicy(policy, node)) throw new TypeError(`no policy is named ${policy}`)
      node.executor.setSettings(policy, toPlainJson(settings), node.replica.ledger.state.at())
    }
  }

  /** Cuts this shard's nodes of those members, or of every member, off from everyone. They forget nothing. */
  stop(...members: string[]): void {
    for (const { replica } of this.#nodesOf(members)) this.#shared.consortium.links.setDown(replica.key, true)
  }

  /** Brings them back. */
  resume(...members: string[]): void {
    for (const { replica } of this.#nodesOf(members)) this.#shared.consortium.links.setDown(replica.key, false)
  }

  async close(): Promise<void> {
    const open = [...this.#shared.ledgers.values()].flatMap((shard) => [...shard.#ledgers.values()])
    await Promise.all(open.map((ledger) => ledger.close()))
    await this.#shared.consortium.close()
  }

  /** With none, of every member. */
  #nodesOf(members: string[]): TestNode[] {
    for (const member of members) checkMember(this.members, member)
    return this.#network.nodes.filter(({ name }) => members.length === 0 || members.includes(name))
  }

  #hasPolicy(name: string, { executor, replica } = this.#network.nodes[0]!): boolean {
    return executor.manifest(name, replica.ledger.state.at())?.kind === 'policy'
  }

  #holdersOf(role: string, member?: string): string[] {
    const members = member === undefined ? this.members : [member]
    return [...this.#shared.users]
      .filter(([id, { roles }]) => roles.includes(role) && members.includes(memberOfUser(id)))
      .map(([id]) => id)
  }

  #officers(member?: string): Ledger[] {
    return this.#holdersOf('officer', member).map((id) => this.as(id))
  }

  #userNamed(name: string): User {
    const { users, keyring } = this.#shared
    const { members } = this.shard(MAIN_SHARD)
    const [, office, number] = /^(officer|auditor)-(\d+)$/.exec(name) ?? []
    const alias = office && `${office}@${members[Number(number) - 1] ?? `member-${number}`}`
    const known = name.includes('@') ? undefined : [...users.keys()].find((id) => id.startsWith(`${name}@`))
    const id = qualify(members, known ?? alias ?? name)
    if (!users.has(id)) users.set(id, { signer: this.#enrolling(id, keyring.create()), roles: [] })
    return users.get(id)!
  }

  /** A key that signs only once it is enrolled, so that `as` need not be awaited. */
  #enrolling(id: string, key: TestKey): Signer {
    const member = memberOfUser(id)
    const shards = [...this.#shared.ledgers.values()].filter(({ members }) => members.includes(member))
    const enrolled = Promise.all(
      shards.map(async (shard) => {
        const board = shard.#officers(member)
        await approveWith(board, await board[0]!.users.add({ name: id.split('@')[0]!, key }))
      }),
    )
    enrolled.catch(() => {})
    return { ...key, sign: (bytes) => enrolled.then(() => key.sign(bytes)) }
  }
}
