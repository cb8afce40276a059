import { verifyExports, type AuditSummary, type Partner } from '@psephos/node/audit'
import { defineCommand, repeated, UsageError } from '../../frame/command.js'
import { progress } from '../../frame/progress.js'
import { stopRequested } from '../../frame/stop-request.js'

function linesOfPartner({ shard, genesisHash, matched, notGiven, beforeExport, afterExport }: Partner): string[] {
  const name = shard ?? genesisHash
  const counts: [number, string][] = [
    [matched, `Spanning transactions that are in ${name} too`],
    [notGiven, `Unchecked in ${name}, as no export of it was given`],
    [beforeExport, `Unchecked in ${name}, as its export begins too late`],
    [afterExport, `Unchecked in ${name}, as its export ends too early`],
  ]
  return counts.filter(([count]) => count > 0).map(([count, what]) => `${what}: ${count}.`)
}

function linesOf(summary: AuditSummary, isTrusted: boolean): string[] {
  const { from, height, head, time, transactions, executed, versions, notRepeatable, spanning, partners } = summary
  return [
    `Verified blocks ${from} to ${height}: ${transactions} transactions, ${executed ? 'each' : 'none'} executed again.`,
    ...versions.map(({ version, from, until }) => `Execution version ${version} ran blocks ${from} to ${until}.`),
    ...notRepeatable.map(
      ({ height, index, id, version }) =>
        `Not repeatable: block ${height}, transaction ${index} (${id}) ran by execution version ${version}, and a fix has changed what it does.`,
    ),
    ...(spanning > 0 ? [`Transactions that span shards: ${spanning}.`] : []),
    ...partners.flatMap(linesOfPartner),
    `Network: ${summary.genesisHash}${isTrusted ? '' : " (compare it with a member's own)"}`,
    `Last block: ${head}, through ${time}`,
  ]
}

export default defineCommand<{ genesisHash?: string[]; execute: boolean }, [files: string[]]>({
  example: 'psephos audit verify 2026.jsonl 2027.jsonl --genesis-hash 5f0c…',
  configure: (command) =>
    command
      .argument('<files...>', "exports as JSON Lines, or nodes' folders, of one shard or several; oldest first")
      .option('--genesis-hash <hash>', 'the network that they must be of; repeat it for each shard', repeated)
      .option('--no-execute', 'check seals, signatures and rules alone, from any height'),
  async run(output, { genesisHash = [], execute }, files) {
    // The state that it builds up is removed even after Ctrl-C.
    let isStopped = false
    void stopRequested().then(() => (isStopped = true))
    const note = progress(output, (done: string) => done)
    const shards = await verifyExports(files, {
      genesisHashes: genesisHash.map((hash) => hash.trim().toLowerCase()),
      execute,
      progress(reached) {
        if (isStopped) throw new UsageError(`stopped at ${reached}, with no verdict`, 'STOPPED')
        note(reached)
      },
    })
    const lines = (summary: AuditSummary): string[] => linesOf(summary, genesisHash.length > 0)
    if (shards.length === 1) return output.result({ verified: true, ...shards[0] }, lines(shards[0]!))
    const unchecked = shards.reduce((sum, shard) => sum + shard.unchecked, 0)
    output.result({ verified: true, unchecked, shards }, [
      ...shards.flatMap((summary) => [`${summary.shard}:`, ...lines(summary).map((line) => `  ${line}`)]),
      unchecked === 0
        ? 'Every spanning transaction is in all of its shards.'
        : 'Some spanning transactions are unchecked: nothing shows that all of their parts committed.',
    ])
  },
})
