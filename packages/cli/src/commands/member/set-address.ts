import type { CommitteeChange } from '@psephos/sdk'
import { toMultiaddr } from '../../governance/arguments.js'
import { defineChange } from '../../governance/change.js'
import { describeChange } from '../../governance/describe.js'

export default defineChange<object, [name: string, addresses: string[]], CommitteeChange>({
  example: 'psephos member set-address member-1 ledger.acme.example:7400 --as officer-1',
  configure: (command) =>
    command
      .argument('<name>', 'your member')
      .argument('<host:port...>', 'every address at which others are to reach its node'),
  ask: async (ledger, _, name, addresses) => [
    await ledger.members.setAddress(name, addresses.map(toMultiaddr)),
    (change) => [`${name} has its new address.`, describeChange(change)],
  ],
})
