import { UsageError } from '../../frame/command.js'
import { ownUser, thresholdOption } from '../../governance/arguments.js'
import { defineChange } from '../../governance/change.js'

export default defineChange<{ threshold?: number }, [name: string]>({
  example: 'psephos officer remove erin --threshold 1 --as officer-1',
  withdraws: true,
  configure: (command) => command.argument('<name>', 'an officer of your member').addOption(thresholdOption()),
  async ask(ledger, { threshold }, typed) {
    const { id } = await ownUser(ledger, typed)
    if (!(await ledger.users.get(id))?.roles.includes('officer')) throw new UsageError(`${id} is not an officer`)
    return [
      await ledger.users.revoke(id, { threshold }),
      () => [`${id} is no longer an officer, and their key is revoked.`],
    ]
  },
})
