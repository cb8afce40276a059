import { isOverseer } from '@psephos/core'
import type { ShardPlan } from '@psephos/node'
import { decodeOrigin, membersOf } from '@psephos/protocol/shards'
import type { Ledger } from '@psephos/sdk'
import { listShards } from '@psephos/sdk/governance'
import { defineCommand } from '../../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../../frame/connection.js'
import { columns } from '../../frame/output.js'

const namesOf = (members: readonly { name: string }[]): string[] => members.map(({ name }) => name)

async function shardsOf(ledger: Ledger) {
  const [{ name, links }, user] = await Promise.all([listShards(ledger), ledger.whoami()])
  const plans: ShardPlan[] = isOverseer(user) ? await ledger.contract('_shards').plans() : []
  return {
    name,
    genesisHash: ledger.genesisHash,
    members: namesOf(ledger.committee.members),
    links: links.map(({ origin, ...link }) => ({ ...link, members: namesOf(membersOf(decodeOrigin(origin))) })),
    planned: plans.map(({ name, members }) => {
      const absent = members.filter(({ node }) => !node)
      const unconfirmed = members.filter(({ confirmed }) => !confirmed)
      const awaited = [absent, unconfirmed, members].find(({ length }) => length > 0)!
      return { name, members: namesOf(members), awaited: namesOf(awaited) }
    }),
  }
}

export default defineCommand<ConnectionOptions>({
  example: 'psephos shard list --as alice',
  configure: connectionOptions,
  async run(output, options) {
    const shards = await withLedger(options, shardsOf, 'auditor')
    output.result(
      shards,
      columns([
        ['SHARD', 'STATE', 'MEMBERS', 'GENESIS HASH'],
        [shards.name, 'this one', shards.members, shards.genesisHash],
        ...shards.links.map(({ name, isLinked, mayBeHome, members, genesisHash }) => {
          const state = isLinked ? `linked${mayBeHome ? ', may be home' : ''}` : 'unlinked'
          return [name, state, members, genesisHash]
        }),
        ...shards.planned.map(({ name, members, awaited }) => [name, `waits for ${awaited}`, members]),
      ]),
    )
  },
})
