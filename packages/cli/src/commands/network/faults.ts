import type { CommitteeChange } from '@psephos/sdk'
import { faultCount } from '../../governance/arguments.js'
import { defineChange } from '../../governance/change.js'
import { describeChange } from '../../governance/describe.js'

export default defineChange<object, [faults: number], CommitteeChange>({
  example: 'psephos network faults 1 --as officer-1',
  configure: (command) =>
    command.argument(
      '<f>',
      'how many members may lie: under a third. With 0, three or more survive one that is down',
      faultCount,
    ),
  ask: async (ledger, _, faults) => [await ledger.members.setFaults(faults), (change) => [describeChange(change)]],
})
