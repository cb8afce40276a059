/** One member's share in founding a shard that has been voted for. The parent's ledger keeps all of its progress. */
import { hashGenesis, keyOf, type Hex, type KeyPair, type Member } from '@psephos/core'
import { decodeOrigin, haveForked, type ShardOrigin } from '@psephos/protocol/shards'
import type { GenesisMember } from '@psephos/sandbox'
import type { Ledger, PsephosError } from '@psephos/sdk'
import { uploadOrigin } from '@psephos/sdk/governance'
import { agreedKey } from '@psephos/sdk/governance/enrolment'
import type { GenesisFile } from '../folder/genesis-file.js'
import { NodeError } from '../node-error.js'
import { buildGenesis } from './founding.js'

/** Each round makes one call, and another member's may overtake it. */
const MAX_ROUNDS = 20
const OVERTAKEN = ['STALE_PLAN', 'ALREADY_FOUNDED']

/** What `_shards.plan` gives. The last three come once every member has announced its node. */
export interface ShardPlan {
  name: string
  members: { name: string; node?: Omit<Member, 'name'>; confirmed?: Hex }[]
  /** Once it is founded. */
  genesisHash?: Hex
  basis?: { name: string; timeMs: number; f: number; members: GenesisMember[]; parent: { name: string } }
  digest?: Hex
  parentOrigin?: string
}

export type FoundingProgress =
  | { founded: GenesisFile }
  /** `differing` are those of `awaited` that have confirmed another genesis. */
  | { founded?: undefined; awaited: string[]; differing: string[] }

/** Every member derives the same. */
export function deriveShard({ basis, parentOrigin }: ShardPlan): Promise<GenesisFile> {
  const { name, timeMs, f, members, parent } = basis!
  const origin = decodeOrigin(parentOrigin!)
  // Its members are all the parent's, and so depend on the parent already.
  const shard = { name, links: [{ name: parent.name, origin, mayBeHome: true }] }
  return buildGenesis({ name, timeMs, timing: origin.genesis.timing, f, members, shard, artifacts: [] })
}

/** The ledger checks seals, but those who once ran the parent can seal another history that ends in the same members. */
function isStartOf(own: ShardOrigin, given: ShardOrigin): boolean {
  return given.changes.length <= own.changes.length && !haveForked(own, given)
}

export class ShardFounder {
  #hasAnnounced = false
  #derived: { digest: Hex; file: GenesisFile; origin?: Hex } | undefined

  /** @param parent Connected with the member's node key. */
  constructor(
    private readonly parent: Ledger,
    readonly member: string,
    private readonly name: string,
  ) {}

  /** @throws NodeError unless this member is to found the shard */
  async plan(): Promise<ShardPlan> {
    const { parent, member, name } = this
    const plan: ShardPlan | undefined = await parent.contract('_shards').plan({ name })
    if (!plan) throw problem(`no shard named ${name} has been voted for: see \`psephos shard list\``)
    if (plan.members.some((founder) => founder.name === member)) return plan
    throw problem(`${member} is no founder of ${name}: later members join by \`psephos member add --shard ${name}\``)
  }

  /** Does all that this member can do now. */
  async advance(key: KeyPair, addresses: readonly string[]): Promise<FoundingProgress> {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const progress = await this.#step(key, addresses).catch((error: PsephosError) => {
        if (!OVERTAKEN.includes(error.reason!)) throw error
      })
      if (progress) return progress
    }
    throw problem(`the nodes or the people of ${this.name} keep changing: run this again`)
  }

  async #step(key: KeyPair, addresses: readonly string[]): Promise<FoundingProgress | undefined> {
    const { parent, member, name } = this
    const plan = await this.plan()
    const { node, confirmed } = plan.members.find((founder) => founder.name === member)!
    if (node?.key !== keyOf(key) || node.addresses.join() !== addresses.join()) {
      // Two runs for one member would otherwise undo each other for ever.
      if (node && (plan.genesisHash || this.#hasAnnounced)) {
        const other = `the node key ${node.key}, at ${node.addresses.join(' and ')}`
        throw problem(`${member} has joined ${name} with ${other}: give that folder and that address`)
      }
      return void (await this.#announce(key, addresses))
    }
    this.#hasAnnounced = true
    const absent = plan.members.flatMap((founder) => (founder.node ? [] : founder.name))
    if (absent.length > 0) return { awaited: absent, differing: [] }

    if (!isStartOf(parent.origin, decodeOrigin(plan.parentOrigin!)))
      throw problem(
        `a founder of ${name} gave a false history of this shard's members: propose ${name} again without it`,
      )
    if (this.#derived?.digest !== plan.digest) this.#derived = { digest: plan.digest!, file: await deriveShard(plan) }
    const derived = this.#derived!
    const { genesis } = derived.file
    if (plan.genesisHash === hashGenesis(genesis)) return { founded: derived.file }
    if (plan.genesisHash)
      throw problem(
        `${name} was founded by another release of Psephos: use \`psephos node join\` with its genesis.json`,
      )

    const origin = (derived.origin ??= await uploadOrigin(parent, { genesis, changes: [] }))
    if (confirmed !== origin)
      return void (await parent.contract('_shards').confirm({ name, basis: derived.digest, origin }))
    const awaited = plan.members.filter((founder) => founder.confirmed !== origin)
    return {
      awaited: awaited.map((founder) => founder.name),
      differing: awaited.flatMap((founder) => (founder.confirmed ? founder.name : [])),
    }
  }

  async #announce(key: KeyPair, addresses: readonly string[]): Promise<void> {
    const { parent, member, name } = this
    const agreed = await agreedKey(key, `node@${member}`, { genesisHash: parent.genesisHash })
    const node = { key: agreed.key, consent: agreed.consent, addresses }
    await parent.contract('_shards').announce({ name, ...node, parent: await uploadOrigin(parent, parent.origin) })
  }
}

function problem(message: string): NodeError {
  return new NodeError('INVALID_ARGUMENT', message)
}
