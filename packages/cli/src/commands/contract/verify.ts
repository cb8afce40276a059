import { defineCommand, UsageError } from '../../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../../frame/connection.js'
import { buildAll, deployedCodes, FILES_HELP, proposedCodes } from '../../governance/artifacts.js'

export default defineCommand<ConnectionOptions & { proposal?: string }, [files: string[]]>({
  example: 'psephos contract verify contracts/*.ts --as alice',
  configure: (command) =>
    connectionOptions(
      command
        .argument('<files...>', FILES_HELP)
        .option('--proposal <id>', 'check what this proposal would deploy, not what is live'),
    ),
  async run(output, options, files) {
    const { proposal } = options
    const built = new Map((await buildAll(files)).map(({ manifest, code }) => [manifest.name, code]))
    const theirs = await withLedger(
      options,
      (ledger) => (proposal ? proposedCodes(ledger, proposal) : deployedCodes(ledger)),
      'auditor',
    )
    const where = proposal ? 'proposed' : 'deployed'
    // A proposal leaves out files that have not changed, but may hold nothing that the files do not account for.
    const names = [...(proposal ? theirs : built).keys()]
    const problems = names.flatMap((name) => {
      if (!built.has(name)) return `${name} is proposed, but is none of these files`
      if (!theirs.has(name)) return `${name} is not deployed`
      return built.get(name) === theirs.get(name)
        ? []
        : `${name} builds to ${built.get(name)}, but ${theirs.get(name)} is ${where}`
    })
    if (problems.length > 0) throw new UsageError(`${problems.join('; ')}. See psephos contract diff`, 'CODE_MISMATCH')
    const verified = names.map((name) => ({ name, code: built.get(name) }))
    output.result(
      { verified },
      verified.map(({ name, code }) => `${name} is ${where} as these files build it: ${code}`),
    )
  },
})
