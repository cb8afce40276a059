import { pathsOf, readFounding, signGenesis } from '@psephos/node'
import { writeJsonFile } from '@psephos/sdk/files'
import { loadKey } from '@psephos/sdk/keys'
import { defineCommand } from '../../frame/command.js'
import { dirOption, type FolderOptions } from '../../frame/node-folder.js'
import { passphraseOf, passphraseOption, type PassphraseOptions } from '../../frame/passphrase.js'
import { describeFounding } from './describe.js'

export default defineCommand<FolderOptions & PassphraseOptions & { out?: string }, [file: string]>({
  example: 'psephos genesis sign genesis.json --dir node',
  configure: (command) =>
    command
      .argument('<genesis>', 'the file from `psephos genesis build`')
      .addOption(dirOption())
      .option('--out <file>', 'where to write the signature (default: <member>.signature.json)')
      .addOption(passphraseOption()),
  async run(output, options, file) {
    const founding = await readFounding(file)
    const key = await loadKey(pathsOf(options.dir).key, { passphrase: await passphraseOf(options) })
    const signature = signGenesis(founding.genesis, key)
    const { out = `${signature.member}.signature.json` } = options
    await writeJsonFile(out, signature)
    const [summary, lines] = describeFounding(founding)
    output.result({ ...summary, file: out }, [...lines, `If all of this is as agreed, hand ${out} to every member.`])
  },
})
