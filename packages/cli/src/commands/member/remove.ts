import type { CommitteeChange, PsephosError } from '@psephos/sdk'
import { UsageError } from '../../frame/command.js'
import { faultsOption } from '../../governance/arguments.js'
import { defineChange } from '../../governance/change.js'
import { describeChange } from '../../governance/describe.js'

export default defineChange<{ acceptLowerF?: boolean; faults?: number }, [name: string], CommitteeChange>({
  example: 'psephos member remove initech --as officer-1',
  withdraws: true,
  configure: (command) =>
    command
      .argument('<name>', 'the member')
      .option('--accept-lower-f', 'go ahead even if fewer faulty members would be tolerated')
      .addOption(faultsOption()),
  async ask(ledger, { acceptLowerF, faults }, name) {
    const decision = await ledger.members.remove(name, { acceptLowerF, faults }).catch((error: PsephosError) => {
      if (error.reason !== 'LOWERS_F') throw error
      throw new UsageError(`${error.message}. Nothing was proposed; to go ahead, give --accept-lower-f`, error.reason)
    })
    return [decision, (change) => [`Removed ${name}. Its users can no longer call or read.`, describeChange(change)]]
  },
})
