import { describeTolerance } from '@psephos/sdk/governance/tolerance'
import { defineCommand } from '../../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../../frame/connection.js'
import { columns } from '../../frame/output.js'

export default defineCommand<ConnectionOptions>({
  example: 'psephos member list --as alice',
  configure: connectionOptions,
  async run(output, options) {
    const membership = await withLedger(options, (ledger) => ledger.members.list(), 'auditor')
    const { epoch, f, t, quorum, members } = membership
    output.result(membership, [
      ...columns(
        members.map(({ name, addresses, officers, threshold }) => [
          name,
          addresses.join(' '),
          `${threshold} of ${officers.join(', ')}`,
        ]),
      ),
      `Epoch ${epoch}: f = ${f}, and a change needs ${quorum} of the ${members.length} members.`,
      describeTolerance(members.length, { f, t }),
    ])
  },
})
