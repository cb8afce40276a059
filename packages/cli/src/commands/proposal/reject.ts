import { defineCommand } from '../../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../../frame/connection.js'

export default defineCommand<ConnectionOptions & { reason?: string }, [id: string]>({
  example: "psephos proposal reject 5f0c…e1 --reason 'wrong amount' --as officer-2",
  configure: (command) =>
    connectionOptions(
      command.argument('<id>', "the proposal's id").option('--reason <text>', 'for all who can see the proposal'),
    ),
  async run(output, options, id) {
    const vote = await withLedger(options, (ledger) => ledger.proposals.reject(id, options.reason))
    output.result(vote, `Your vote against it is recorded. The proposal is ${vote.state}.`)
  },
})
