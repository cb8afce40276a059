import type { CommitteeChange } from '@psephos/sdk'
import { isKeyUri } from '@psephos/sdk/keys'
import { UsageError } from '../../frame/command.js'
import { newKeyOf } from '../../governance/arguments.js'
import { defineChange } from '../../governance/change.js'
import { describeChange } from '../../governance/describe.js'

const NEXT = "Now stop its node, put the new key file in place of the folder's node.key, and start it."

export default defineChange<object, [name: string, key: string], CommitteeChange>({
  example: 'psephos member rotate-node-key member-1 next-node.key --as officer-1',
  configure: (command) =>
    command
      .argument('<name>', 'your member')
      .argument('<new-key>', 'what `psephos key request` printed, or the new key file'),
  async ask(ledger, options, name, key) {
    if (isKeyUri(key)) throw new UsageError('a node cannot run with a key in a token: give a key file')
    return [
      await ledger.members.rotateNodeKey(name, await newKeyOf(key, options)),
      (change) => [`${name} has its new node key.`, describeChange(change), NEXT],
    ]
  },
})
