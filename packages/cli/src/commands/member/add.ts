import { readMemberFile } from '@psephos/node'
import type { CommitteeChange } from '@psephos/sdk'
import { defineChange } from '../../governance/change.js'
import { describeChange } from '../../governance/describe.js'

export default defineChange<object, [file: string], CommitteeChange>({
  example: 'psephos member add initech.member.json --as officer-1',
  configure: (command) => command.argument('<file>', "what the newcomer's `psephos member init` wrote"),
  async ask(ledger, _, file) {
    const member = await readMemberFile(file)
    const next = `Until ${member.name} runs psephos node join and node start, it counts as a member that is down.`
    return [await ledger.members.add(member), (change) => [`Added ${member.name}.`, describeChange(change), next]]
  },
})
