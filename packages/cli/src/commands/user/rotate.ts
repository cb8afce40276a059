import { KEY_HELP, ownUser, publicKeyOf } from '../../governance/arguments.js'
import { defineChange } from '../../governance/change.js'

export default defineChange<object, [user: string, key: string]>({
  example: 'psephos user rotate dave dave-new.key --as officer-1',
  configure: (command) =>
    command.argument('<user>', 'a user of your member, or yourself').argument('<new-key>', KEY_HELP),
  async ask(ledger, _, user, key) {
    const { id } = await ownUser(ledger, user)
    return [
      await ledger.users.rotate(id, await publicKeyOf(key)),
      () => [`${id} has the new key. The old one no longer works.`],
    ]
  },
})
