import { repeated } from '../../frame/command.js'
import { parseOfficers, thresholdOption } from '../../governance/arguments.js'
import { defineChange } from '../../governance/change.js'

export default defineChange<{ officer: string[]; threshold?: number }, [member: string]>({
  example: 'psephos officer replace-all member-3 --officer erin=erin.key --as officer-1',
  withdraws: true,
  configure: (command) =>
    command
      .argument('<member>', "the member that has lost its officers' keys")
      .requiredOption('--officer <name=key>', 'a new officer, under a name not yet used; may be repeated', repeated)
      .addOption(thresholdOption()),
  async ask(ledger, options, member) {
    const officers = await parseOfficers(options.officer, options)
    return [
      await ledger.members.replaceBoard(member, { officers, threshold: options.threshold }),
      () => [`${member} has its new officers.`],
    ]
  },
})
