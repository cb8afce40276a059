import { readMemberFile } from '@psephos/node'
import type { CommitteeChange } from '@psephos/sdk'
import { faultsOption } from '../../governance/arguments.js'
import { defineChange } from '../../governance/change.js'
import { describeChange } from '../../governance/describe.js'

export default defineChange<{ faults?: number }, [file: string], CommitteeChange>({
  example: 'psephos member add initech.member.json --as officer-1',
  configure: (command) =>
    command.argument('<file>', "what the newcomer's `psephos member init` wrote").addOption(faultsOption()),
  async ask(ledger, { faults }, file) {
    const member = await readMemberFile(file)
    const next = `Until ${member.name} runs psephos node join and node start, it counts as a member that is down.`
    return [
      await ledger.members.add(member, { faults }),
      (change) => [`Added ${member.name}.`, describeChange(change), next],
    ]
  },
})
