import type { Ledger, Proposal } from '@psephos/sdk'
import { defineCommand } from '../../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../../frame/connection.js'
import type { Output } from '../../frame/output.js'
import { awaitIndexes } from '../../governance/change.js'
import { describeProgress } from '../../governance/describe.js'
import { awaitEnactment, followRewriting } from '../../governance/upgrades.js'

const ENACTMENT_MS = 30_000

/** The last approval waits for the nodes, so that a failure is seen by someone. */
async function approve(ledger: Ledger, output: Output, id: string, timeoutMs = ENACTMENT_MS): Promise<Proposal> {
  const { state } = await ledger.proposals.approve(id)
  if (state !== 'approved') return ledger.proposals.get(id)
  const enacted = await awaitEnactment(ledger, output, id, timeoutMs)
  if (!enacted.calls.some(({ contract }) => contract === '_registry')) return enacted
  await awaitIndexes(ledger, output)
  await followRewriting(ledger, output)
  return enacted
}

export default defineCommand<ConnectionOptions, [ids: string[]]>({
  example: 'psephos proposal approve 5f0c…e1 --as officer-2',
  configure: (command) => connectionOptions(command.argument('<id...>', "the proposals' ids")),
  run: (output, options, ids) =>
    withLedger(options, async (ledger) => {
      for (const id of ids) {
        const { title, state, progress } = await approve(ledger, output, id, options.timeoutMs)
        output.result({ id, state, progress }, [
          `${title} is ${state}.`,
          ...(state === 'pending' ? progress.map(describeProgress) : []),
        ])
      }
    }),
})
