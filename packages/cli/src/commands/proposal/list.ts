import { defineCommand, wholeNumber } from '../../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../../frame/connection.js'
import { columns } from '../../frame/output.js'
import { timeOf } from '../../governance/describe.js'

export default defineCommand<ConnectionOptions & { all?: boolean; limit: number }>({
  example: 'psephos proposal list --as officer-2',
  configure: (command) =>
    connectionOptions(
      command
        .option('--all', 'include those that have ended, the newest first')
        .option('--limit <count>', 'the most to show', wholeNumber(1, 100_000), 1000),
    ),
  async run(output, options) {
    const { all, limit } = options
    const proposals = await withLedger(options, (ledger) => ledger.proposals.list({ all, limit }), 'auditor')
    const rows = proposals.map(({ id, title, caller, state, expiresAt }) => [
      id,
      title,
      caller,
      state,
      timeOf(expiresAt),
    ])
    output.result(
      proposals,
      rows.length > 0 ? columns([['ID', 'CALL', 'CALLER', 'STATE', 'EXPIRES'], ...rows]) : 'No proposals.',
    )
    if (proposals.length === limit) output.note('There may be more: raise --limit.')
  },
})
