import { toPlainJson } from '@psephos/core'
import { JOB_STATES } from '@psephos/protocol/jobs'
import type { Job, Ledger } from '@psephos/sdk'
import { Option } from 'commander'
import { defineCommand, wholeNumber } from '../../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../../frame/connection.js'
import { columns } from '../../frame/output.js'
import { timeOf } from '../../governance/describe.js'

interface Options extends ConnectionOptions {
  state: Job['state']
  contract?: string
  limit: number
}

async function jobsOf(ledger: Ledger, { state, contract, limit }: Options): Promise<{ jobs: Job[]; hasMore: boolean }> {
  // A misspelt name would otherwise have no jobs.
  if (contract !== undefined) await ledger.manifest(contract)
  const jobs: Job[] = []
  let after: string | undefined
  do {
    const page = await ledger.contracts.jobs({ state, contract, after })
    jobs.push(...page.jobs)
    after = page.next
  } while (after !== undefined && jobs.length < limit)
  return { jobs: jobs.slice(0, limit), hasMore: after !== undefined || jobs.length > limit }
}

export default defineCommand<Options>({
  example: 'psephos job list --state failed --contract auction --as auditor',
  configure: (command) =>
    connectionOptions(
      command
        .addOption(new Option('--state <state>', 'which jobs to show').choices(JOB_STATES).default('waiting'))
        .option('--contract <name>', "only this contract's")
        .option('--limit <count>', 'the most to show', wholeNumber(1, 100_000), 100),
    ),
  async run(output, options) {
    const { jobs, hasMore } = await withLedger(options, (ledger) => jobsOf(ledger, options), 'auditor')
    const rows = jobs.map(({ id, contract, method, at, by, message }) => [
      id,
      `${contract}.${method}`,
      timeOf(at),
      by,
      message,
    ])
    const heads = ['ID', 'CALL', 'DUE', 'SCHEDULED BY', jobs.some(({ message }) => message) ? 'CAUSE' : '']
    output.result(
      toPlainJson({ jobs, hasMore }),
      rows.length > 0 ? columns([heads, ...rows]) : `No jobs are ${options.state}.`,
    )
    if (hasMore) output.note('There may be more: raise --limit.')
  },
})
