import type { CommitteeChange } from '@psephos/sdk'
import { KEY_HELP, newKeyOf } from '../../governance/arguments.js'
import { defineChange } from '../../governance/change.js'
import { describeChange } from '../../governance/describe.js'

const NEXT = "Now stop its node, put the new key file in place of the folder's node.key, and start it."

export default defineChange<object, [name: string, key: string], CommitteeChange>({
  example: 'psephos member rotate-node-key member-1 next-node.key --as officer-1',
  configure: (command) => command.argument('<name>', 'your member').argument('<new-key>', KEY_HELP),
  ask: async (ledger, options, name, key) => [
    await ledger.members.rotateNodeKey(name, await newKeyOf(key, options)),
    (change) => [`${name} has its new node key.`, describeChange(change), NEXT],
  ],
})
