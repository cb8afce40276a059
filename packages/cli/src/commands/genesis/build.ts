import { found, readMemberFile, writeGenesisFile } from '@psephos/node'
import { buildContract } from '@psephos/sandbox'
import { defineCommand, repeated } from '../../frame/command.js'
import { describeFounding } from './describe.js'

export default defineCommand<{ name: string; contract?: string[]; out: string }, [files: string[]]>({
  example: 'psephos genesis build --name trade-ledger *.member.json',
  configure: (command) =>
    command
      .argument('<member-files...>', "each founder's file from `psephos member init`")
      .requiredOption('--name <name>', "the network's name")
      .option('--contract <file>', 'a contract or policy that is live from the start; may be repeated', repeated)
      .option('--out <file>', 'where to write it', 'genesis.json'),
  async run(output, { name, contract = [], out }, files) {
    const members = await Promise.all(files.map(readMemberFile))
    const artifacts = await Promise.all(contract.map(async (file) => (await buildContract(file)).artifact))
    const founding = await found({ name, artifacts }, members)
    await writeGenesisFile(out, founding)
    const [summary, lines] = describeFounding(founding)
    output.result({ ...summary, file: out }, [...lines, `Hand ${out} to every member, for \`psephos genesis sign\`.`])
  },
})
