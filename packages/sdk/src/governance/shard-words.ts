/** What proposals to `_shards` mean, and what a link trusts (docs/shards.md, "What linking trusts"). */
import type { Proposal } from './proposal.js'
import type { Linked, Planned } from './shards.js'
import { describeTolerance } from './tolerance.js'

export interface ShardArgs {
  name: string
  genesisHash: string
  members: string[]
  users?: string[]
  mayBeHome?: boolean
}

function homeWords(name: string, mayBeHome = false): string {
  return `${mayBeHome ? 'Let' : 'Do not let'} ${name} be home, which decides the transactions that span both.`
}

export function creating({ name, members, users = [], mayBeHome }: ShardArgs): string[] {
  return [
    `Found the shard ${name}, which only ${members.join(', ')} run and see, and link to it.`,
    `Enrol their officers in it${users.length > 0 ? `, and ${users.join(', ')}` : ''}, with the keys and roles that they have here.`,
    homeWords(name, mayBeHome),
    `It begins once each of its members has run "psephos shard join ${name}".`,
  ]
}

export function linking({ name, genesisHash, mayBeHome }: ShardArgs): string[] {
  return [
    `Link to the shard with the genesis hash ${genesisHash}, as ${name}. Confirm that hash with its members.`,
    homeWords(name, mayBeHome),
  ]
}

/** The genesis hash is not enough: those who once ran a shard can seal another history of it, under the same names. */
function epochWords({ name, epoch, epochHeader }: Linked): string {
  return epochHeader === undefined
    ? `Confirm with ${name}'s members that its membership has never changed: their nodes' profile.json then has no epoch.`
    : `Confirm with ${name}'s members that their nodes' profile.json has the epoch ${epoch}, with the header ${epochHeader}.`
}

/** The committees that would be trusted. */
export function linkedCommittees({ events }: Proposal['preview']): string[] {
  return events.flatMap(({ contract, name, data }) => {
    if (contract !== '_shards' || (name !== 'Planned' && name !== 'Linked')) return []
    const { name: shard, members, f, t } = data as Planned | Linked
    const committee = `${shard} has ${members.join(', ')}. With f = ${f}, ${describeTolerance(members.length, { f, t })}`
    return name === 'Linked' ? [committee, epochWords(data as Linked)] : committee
  })
}

export function trustOf({ name, mayBeHome }: Pick<ShardArgs, 'name' | 'mayBeHome'>): string[] {
  return [
    `A link trusts the members of ${name}, within their f, for the outcome of transactions that span both shards. If more of them lie, they can commit one part without the other, and fake the calls that contracts here see of theirs. They can never commit a part that this shard did not vote for.`,
    mayBeHome
      ? `As home, ${name} sees the quorum rules of this shard's parts. If it halts, this shard may seal nothing until it is back, and beyond its f it can fork this shard.`
      : `Where this shard is home, it sees the quorum rules of ${name}'s parts, can hold up ${name}'s sealing by halting, and beyond its f can fork ${name}.`,
  ]
}

export function trustIn(calls: Proposal['calls']): string[] {
  const links = calls.filter(({ contract, method }) => contract === '_shards' && ['create', 'link'].includes(method))
  return links.flatMap(({ args }) => trustOf(args as ShardArgs))
}
