import { verifyExports } from '@psephos/node/audit'
import { defineCommand, UsageError } from '../../frame/command.js'
import { progress } from '../../frame/progress.js'
import { stopRequested } from '../../frame/stop-request.js'

export default defineCommand<{ genesisHash?: string; execute: boolean }, [files: string[]]>({
  example: 'psephos audit verify 2026.jsonl 2027.jsonl --genesis-hash 5f0c…',
  configure: (command) =>
    command
      .argument('<files...>', 'exports as JSON Lines, oldest first')
      .option('--genesis-hash <hash>', 'the network that they must be of')
      .option('--no-execute', 'check seals, signatures and rules alone, from any height'),
  async run(output, { genesisHash, execute }, files) {
    // The state that it builds up is removed even after Ctrl-C.
    let isStopped = false
    void stopRequested().then(() => (isStopped = true))
    const note = progress(output, (done: string) => done)
    const summary = await verifyExports(files, {
      genesisHash: genesisHash?.trim().toLowerCase(),
      execute,
      progress(transactions, height) {
        if (isStopped) throw new UsageError(`stopped at block ${height}, with no verdict`, 'STOPPED')
        note(`block ${height}, ${transactions} transactions`)
      },
    })
    const { from, height, head, time, transactions, versions, notRepeatable } = summary
    output.result({ verified: true, ...summary }, [
      `Verified blocks ${from} to ${height}: ${transactions} transactions, ${execute ? 'each' : 'none'} executed again.`,
      ...versions.map(({ version, from, until }) => `Execution version ${version} ran blocks ${from} to ${until}.`),
      ...notRepeatable.map(
        ({ height, index, id, version }) =>
          `Not repeatable: block ${height}, transaction ${index} (${id}) ran by execution version ${version}, and a fix has changed what it does.`,
      ),
      `Network: ${summary.genesisHash}${genesisHash ? '' : " (compare it with a member's own)"}`,
      `Last block: ${head}, through ${time}`,
    ])
  },
})
