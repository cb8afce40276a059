import { isBuiltIn } from '@psephos/core'
import type { Ledger } from '@psephos/sdk'
import { describeUpgrade } from '@psephos/sdk/governance/upgrade-words'
import { defineCommand } from '../../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../../frame/connection.js'
import { columns } from '../../frame/output.js'

export default defineCommand<ConnectionOptions & { all?: boolean }>({
  example: 'psephos contract list --as alice',
  configure: (command) => connectionOptions(command.option('--all', 'include the built-in contracts')),
  async run(output, options) {
    const ask = ({ contracts }: Ledger) => Promise.all([contracts.list(), contracts.upgrades()])
    const [all, upgrades] = await withLedger(options, ask, 'auditor')
    const shown = all
      .filter(({ name }) => options.all || !isBuiltIn(name))
      .map((deployed) => ({ ...deployed, upgrade: upgrades.find(({ contract }) => contract === deployed.name) }))
    const rows = shown.map(({ name, kind, version, code, policies }) => [
      name,
      kind,
      version,
      code,
      policies.join(', '),
    ])
    output.result(shown, [
      ...columns([['NAME', 'KIND', 'VERSION', 'CODE', 'GOVERNED BY'], ...rows]),
      ...upgrades.map(describeUpgrade),
    ])
  },
})
