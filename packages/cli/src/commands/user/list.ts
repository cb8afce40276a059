import { defineCommand } from '../../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../../frame/connection.js'
import { columns } from '../../frame/output.js'

export default defineCommand<ConnectionOptions & { member?: string }>({
  example: 'psephos user list --as officer-1',
  configure: (command) =>
    connectionOptions(command.option('--member <name>', "whose users (default: your own member's)")),
  async run(output, options) {
    const users = await withLedger(options, (ledger) => ledger.users.list({ member: options.member }), 'auditor')
    output.result(
      users,
      columns(users.map(({ id, key, roles, revoked }) => [id, key, revoked ? '(revoked)' : roles.join(' ')])),
    )
  },
})
