import { KEY_HELP, newKeyOf, ownUser } from '../../governance/arguments.js'
import { defineChange } from '../../governance/change.js'

export default defineChange<object, [user: string, key: string]>({
  example: 'psephos user rotate dave dave-new.key --as officer-1',
  withdraws: true,
  configure: (command) =>
    command.argument('<user>', 'a user of your member, or yourself').argument('<new-key>', KEY_HELP),
  async ask(ledger, options, user, key) {
    const { id } = await ownUser(ledger, user)
    return [
      await ledger.users.rotate(id, await newKeyOf(key, options)),
      () => [`${id} has the new key. The old one no longer works.`],
    ]
  },
})
