import { ownUser } from '../../governance/arguments.js'
import { defineChange } from '../../governance/change.js'

export default defineChange<object, [user: string]>({
  example: 'psephos user revoke dave --as officer-1',
  withdraws: true,
  configure: (command) => command.argument('<user>', 'a user of your member'),
  async ask(ledger, _, user) {
    const { id } = await ownUser(ledger, user)
    return [await ledger.users.revoke(id), () => [`Revoked ${id}. psephos user rotate gives them a new key.`]]
  },
})
