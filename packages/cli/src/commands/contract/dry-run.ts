import { loadArtifact, type Built } from '@psephos/sandbox'
import type { Ledger } from '@psephos/sdk'
import { defineCommand, UsageError } from '../../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../../frame/connection.js'
import { buildAll, FILES_HELP, proposedCodes } from '../../governance/artifacts.js'
import { dryRun } from '../../governance/dry-run.js'

async function proposedBy(ledger: Ledger, proposal: string): Promise<Built[]> {
  const codes = [...(await proposedCodes(ledger, proposal))]
  return Promise.all(codes.map(async ([name, code]) => loadArtifact(await ledger.contracts.artifact(code), name)))
}

export default defineCommand<ConnectionOptions & { proposal?: string }, [files: string[]]>({
  example: 'psephos contract dry-run contracts/token.ts --as officer-1',
  configure: (command) =>
    connectionOptions(
      command.argument('[files...]', FILES_HELP).option('--proposal <id>', 'try what this proposal would deploy'),
    ),
  async run(output, options, files) {
    const { proposal } = options
    if (files.length > 0 === (proposal !== undefined)) throw new UsageError('give files, or else --proposal <id>')
    const built = proposal === undefined ? await buildAll(files) : undefined
    const tryAll = async (ledger: Ledger) => dryRun(ledger, output, built ?? (await proposedBy(ledger, proposal!)))
    await withLedger(options, tryAll, 'auditor')
  },
})
