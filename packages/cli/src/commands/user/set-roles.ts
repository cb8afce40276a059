import { ownUser, wordsOf } from '../../governance/arguments.js'
import { defineChange } from '../../governance/change.js'

export default defineChange<object, [user: string, roles: string[]]>({
  example: 'psephos user set-roles dave treasurer auditor --as officer-1',
  withdraws: true,
  configure: (command) =>
    command.argument('<user>', 'a user of your member').argument('[roles...]', 'all the roles that they are to have'),
  async ask(ledger, _, user, given) {
    const { id } = await ownUser(ledger, user)
    const roles = wordsOf(given)
    return [await ledger.users.setRoles(id, roles), () => [`The roles of ${id}: ${roles.join(', ') || 'none'}.`]]
  },
})
