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
import type { Deployment, Proposal, SessionOptions } from '@psephos/sdk'
import { checkOptions } from '@psephos/sdk/calls/values'
import { approveWith, deployWith } from '@psephos/sdk/governance'
import { Ledger } from '@psephos/sdk/ledger'
import { millisecondsOf, VirtualClock } from './clock.js'
import { artifactOf, type Code } from './code.js'
import { sharedCatalog } from './inline.js'
import { Keyring, type TestKey } from './keyring.js'
import { startNetwork, type LogLine, type Network } from './network.js'
import { membersAndUsersOf, checkMember, qualify, type TestLedgerOptions } from './options.js'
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

/** A whole consortium in one process. */
export class TestLedger {
  readonly clock: TestClock
  /** For `verifyReceipt`. */
  readonly genesisHash: string
  readonly members: readonly string[]
  /** What the nodes have logged, the private reasons of their votes included. */
  readonly logs: readonly LogLine[]
  readonly #network: Network
  readonly #keyring: Keyring
  readonly #sandbox: boolean
  readonly #users: Map<string, User>
  readonly #ledgers = new Map<Signer | object, Ledger>()
  /** Those with events, by attempt id, which sorts by time. */
  readonly #bundles = new Map<string, Bundle>()

  private constructor(network: Network, keyring: Keyring, users: Map<string, User>, sandbox: boolean) {
    this.#sandbox = sandbox
    this.#network = network
    this.#keyring = keyring
    this.#users = users
    this.clock = network.clock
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
    const { contracts = [], policies = [], settings = {}, voters, now = Date.now() } = options
    const { sandbox = process.env.PSEPHOS_SANDBOX !== 'off' } = options
    const wanted = membersAndUsersOf(options)
    const clock = new VirtualClock(millisecondsOf(now))
    const keyring = new Keyring()
    const users = new Map([...wanted.roles].map(([id, roles]) => [id, { signer: keyring.create(), roles }]))
    const members = wanted.members.map((member) => ({
      name: member,
      users: [...users]
        .filter(([id]) => memberOfUser(id) === member)
        .map(([id, { signer, roles }]) => ({ name: id.split('@')[0]!, key: keyOf(signer), roles })),
    }))
    // The interpreter compiles while the code is bundled.
    const [artifacts] = await Promise.all([
      Promise.all([...contracts, ...policies].map((code) => artifactOf(code, sandbox))),
      sharedCatalog(),
    ])
    const ledger = new TestLedger(
      await startNetwork({ members, artifacts, voters, clock, keyring }),
      keyring,
      users,
      sandbox,
    )
    for (const [member, byPolicy] of Object.entries(settings)) {
      for (const [policy, given] of Object.entries(byPolicy)) ledger.setSettings(policy, given, member)
    }
    return ledger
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
    const officers = this.#holdersOf('officer').map((id) => this.as(id))
    return deployWith(
      officers,
      await Promise.all((code.flat() as Code[]).map((each) => artifactOf(each, this.#sandbox))),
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
    for (const member of members) checkMember(this.members, member)
    for (const { name, executor, replica } of this.#network.nodes) {
      if (members.length > 0 && !members.includes(name)) continue
      const state = replica.ledger.state.at()
      if (executor.manifest(policy, state)?.kind !== 'policy') throw new TypeError(`no policy is named ${policy}`)
      executor.setSettings(policy, toPlainJson(settings), state)
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#ledgers.values()].map((ledger) => ledger.close()))
    await this.#network.close()
  }

  #holdersOf(role: string, member?: string): string[] {
    return [...this.#users]
      .filter(([id, { roles }]) => roles.includes(role) && (member === undefined || memberOfUser(id) === member))
      .map(([id]) => id)
  }

  #userNamed(name: string): User {
    const [, office, number] = /^(officer|auditor)-(\d+)$/.exec(name) ?? []
    const alias = office && `${office}@${this.members[Number(number) - 1] ?? `member-${number}`}`
    const known = name.includes('@') ? undefined : [...this.#users.keys()].find((id) => id.startsWith(`${name}@`))
    const id = qualify(this.members, known ?? alias ?? name)
    if (!this.#users.has(id)) this.#users.set(id, { signer: this.#enrolling(id, this.#keyring.create()), roles: [] })
    return this.#users.get(id)!
  }

  /** A key that signs only once it is enrolled, so that `as` need not be awaited. */
  #enrolling(id: string, key: TestKey): Signer {
    const board = this.#holdersOf('officer', memberOfUser(id)).map((officer) => this.as(officer))
    const enrolled = board[0]!.users.add({ name: id.split('@')[0]!, key }).then((added) => approveWith(board, added))
    enrolled.catch(() => {})
    return { ...key, sign: (bytes) => enrolled.then(() => key.sign(bytes)) }
  }
}
