import { defineCommand } from '../../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../../frame/connection.js'

export default defineCommand<ConnectionOptions, [id: string]>({
  example: 'psephos proposal cancel 5f0c…e1 --as alice',
  configure: (command) => connectionOptions(command.argument('<id>', 'a proposal of your own')),
  async run(output, options, id) {
    output.result(await withLedger(options, (ledger) => ledger.proposals.cancel(id)), 'The proposal is cancelled.')
  },
})
