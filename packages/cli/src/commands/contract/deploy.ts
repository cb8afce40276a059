import { defineCommand } from '../../frame/command.js'
import { withLedger } from '../../frame/connection.js'
import { buildAll, FILES_HELP } from '../../governance/artifacts.js'
import { awaitIndexes, changeOptions, follow, type ChangeOptions } from '../../governance/change.js'
import { dryRun } from '../../governance/dry-run.js'
import { followRewriting } from '../../governance/upgrades.js'

export default defineCommand<ChangeOptions & { dryRun?: boolean }, [files: string[]]>({
  example: 'psephos contract deploy contracts/*.ts --as officer-1',
  configure: (command) =>
    changeOptions(
      command
        .argument('<files...>', FILES_HELP)
        .option('--dry-run', 'propose nothing: only do as `contract dry-run` does'),
    ),
  async run(output, options, files) {
    const built = await buildAll(files)
    if (options.dryRun) return withLedger(options, (ledger) => dryRun(ledger, output, built), 'auditor')
    const artifacts = built.map(({ artifact }) => artifact)
    await withLedger(options, async (ledger) => {
      const asked = await ledger.contracts.deploy(artifacts)
      if (!asked) return output.result({ state: 'unchanged' }, 'This code is already live.')
      const { decision, lines } = await follow(ledger, output, options, asked, (deployed) =>
        deployed.map(({ name, version, code }) => `Deployed ${name}, version ${version}: ${code}`),
      )
      if (decision.state === 'enacted') {
        await awaitIndexes(ledger, output)
        await followRewriting(ledger, output, options.wait)
      }
      output.result(decision, lines)
    })
  },
})
