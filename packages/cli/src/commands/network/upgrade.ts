import { EXECUTION_VERSIONS } from '@psephos/sandbox'
import { wholeNumber } from '../../frame/command.js'
import { defineChange } from '../../governance/change.js'

export default defineChange<object, [version: number]>({
  example: 'psephos network upgrade 3 --as officer-1',
  configure: (command) =>
    command.argument(
      '[version]',
      'the execution version; by default, the newest that this release has',
      wholeNumber(1, 1_000_000),
      EXECUTION_VERSIONS.at(-1),
    ),
  ask: async (ledger, _, version) => [
    await ledger.contracts.upgradeExecution(version),
    () => [`The network has execution version ${version}.`],
  ],
})
