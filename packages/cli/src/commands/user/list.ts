import type { EnrolledUser, Ledger } from '@psephos/sdk'
import { defineCommand } from '../../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../../frame/connection.js'
import { columns } from '../../frame/output.js'

export default defineCommand<ConnectionOptions & { member?: string }>({
  example: 'psephos user list --as officer-1',
  configure: (command) =>
    connectionOptions(command.option('--member <name>', "whose users (default: your own member's)")),
  async run(output, options) {
    const list = async (ledger: Ledger) => ({
      users: await ledger.users.list({ member: options.member }),
      members: ledger.committee.members.map(({ name }) => name),
    })
    const { users, members } = await withLedger(options, list, 'auditor')
    const standingOf = ({ member, roles, revoked }: EnrolledUser): string =>
      revoked ? '(revoked)' : members.includes(member) ? roles.join(' ') : '(member removed)'
    output.result(users, columns(users.map((user) => [user.id, user.key, standingOf(user)])))
  },
})
