import { defineCommand } from '../../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../../frame/connection.js'
import { candidateArguments, candidatesOf, type CandidateOptions } from '../../governance/artifacts.js'
import { dryRun } from '../../governance/dry-run.js'

export default defineCommand<ConnectionOptions & CandidateOptions, [files: string[]]>({
  example: 'psephos contract dry-run contracts/token.ts --as officer-1',
  configure: (command) => connectionOptions(candidateArguments(command, 'try')),
  async run(output, options, files) {
    const candidatesIn = await candidatesOf(files, options)
    await withLedger(options, async (ledger) => dryRun(ledger, output, await candidatesIn(ledger)), 'auditor')
  },
})
