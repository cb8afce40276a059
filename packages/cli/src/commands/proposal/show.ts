import { toPlainJson } from '@psephos/core'
import { defineCommand } from '../../frame/command.js'
import { connectionOptions, sameShard, withLedger, type ConnectionOptions } from '../../frame/connection.js'
import { describeProposal } from '../../governance/describe.js'

export default defineCommand<ConnectionOptions, [id: string]>({
  example: 'psephos proposal show 5f0c…e1 --as officer-2',
  configure: (command) => connectionOptions(command.argument('<id>', "the proposal's id")),
  async run(output, options, id) {
    const proposal = await withLedger(options, (ledger) => ledger.proposals.get(id), 'auditor')
    output.result(toPlainJson(proposal), describeProposal(proposal, sameShard(options)))
  },
})
