import { decide } from '@psephos/sdk/governance/decision'
import { defineChange } from '../../governance/change.js'

export default defineChange<object, [name: string]>({
  example: 'psephos shard unlink bonds --as officer-1',
  configure: (command) => command.argument('<name>', 'a linked shard, or one that is not founded yet'),
  ask: async (ledger, _, name) => [
    await decide(ledger.contract('_shards').unlink({ name })),
    () => [`${name} is unlinked. Transactions that were under way still end alike in both.`],
  ],
})
