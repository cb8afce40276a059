import type { Timing } from '@psephos/core'
import { found, readMemberFile, timingOf, writeGenesisFile } from '@psephos/node'
import { buildContract } from '@psephos/sandbox'
import { defineCommand, repeated, wholeNumber } from '../../frame/command.js'
import { faultsOption } from '../../governance/arguments.js'
import { describeFounding } from './describe.js'

interface Options extends Partial<Timing> {
  name: string
  contract?: string[]
  faults?: number
  out: string
}

const milliseconds = wholeNumber(1, 60_000)

export default defineCommand<Options, [files: string[]]>({
  example: 'psephos genesis build --name trade-ledger *.member.json',
  configure: (command) =>
    command
      .argument('<member-files...>', "each founder's file from `psephos member init`")
      .requiredOption('--name <name>', "the network's name")
      .option('--contract <file>', 'a contract or policy that is live from the start; may be repeated', repeated)
      .addOption(faultsOption())
      .option('--window-ms <ms>', 'the span of time that one block covers (default: 250)', milliseconds)
      .option(
        '--takeover-ms <ms>',
        'how long an attempt is left to its driver: over a round trip (default: 250)',
        milliseconds,
      )
      .option('--grace-ms <ms>', "from a window's end to its close (default: 3 takeovers)", milliseconds)
      .option('--ahead-ms <ms>', 'how far ahead a timestamp may be (default: 2 takeovers)', milliseconds)
      .option('--idle-ms <ms>', 'how often an idle node reports (default: 4 windows, up to 2000)', milliseconds)
      .option('--out <file>', 'where to write it', 'genesis.json'),
  async run(output, { name, contract = [], faults, out, ...given }, files) {
    const timing = timingOf(given)
    const members = await Promise.all(files.map(readMemberFile))
    const artifacts = await Promise.all(contract.map(async (file) => (await buildContract(file)).artifact))
    const founding = await found({ name, artifacts, timing, f: faults }, members)
    await writeGenesisFile(out, founding)
    const [summary, lines] = describeFounding(founding)
    output.result({ ...summary, file: out }, [...lines, `Hand ${out} to every member, for \`psephos genesis sign\`.`])
  },
})
