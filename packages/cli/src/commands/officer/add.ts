import type { Decision } from '@psephos/sdk'
import { UsageError } from '../../frame/command.js'
import { KEY_HELP, newKeyOf, ownUser, thresholdOption } from '../../governance/arguments.js'
import { defineChange } from '../../governance/change.js'

export default defineChange<{ threshold?: number }, [name: string, key?: string], unknown>({
  example: 'psephos officer add erin erin.key --threshold 2 --as officer-1',
  configure: (command) =>
    command
      .argument('<name>', "the officer's name at your member")
      .argument('[key]', `${KEY_HELP}; left out for someone who is enrolled`)
      .addOption(thresholdOption()),
  async ask(ledger, options, typed, key) {
    const { threshold } = options
    const { id, name } = await ownUser(ledger, typed)
    async function appoint(): Promise<Decision<unknown>> {
      if (key !== undefined)
        return ledger.users.add({ name, key: await newKeyOf(key, options), roles: ['officer'] }, { threshold })
      const user = await ledger.users.get(id)
      if (!user) throw new UsageError(`${id} is not enrolled, so give their key too`)
      return ledger.users.setRoles(id, [...user.roles, 'officer'], { threshold })
    }
    return [await appoint(), () => [`${id} is an officer.`]]
  },
})
