import { hashGenesis } from '@psephos/core'
import { checkSignatures, createFolder, pathsOf, readGenesisFile } from '@psephos/node'
import { loadPublicKey } from '@psephos/sdk/keys'
import { defineCommand, UsageError } from '../../frame/command.js'
import { addSetUpOptions, configFor, refuseIfSetUp, type SetUpOptions } from './set-up.js'

export default defineCommand<SetUpOptions, [file: string, signatures: string[]]>({
  example: 'psephos node init genesis.json *.signature.json --dir node',
  configure: (command) =>
    addSetUpOptions(command)
      .argument('<genesis>', 'the file from `psephos genesis build`')
      .argument('<signatures...>', "every founder's signature, this member's too"),
  async run(output, options, file, signatures) {
    const { dir, key, profile } = pathsOf(options.dir)
    refuseIfSetUp(dir)
    const founded = await readGenesisFile(file)
    const nodeKey = await loadPublicKey(key)
    const own = founded.genesis.members.find((member) => member.key === nodeKey)
    if (!own) throw new UsageError(`${key} is no founder's node key: later members use \`psephos node join\``)
    // This member's own signature is among them, and vouches that it checked the contents.
    await checkSignatures(founded.genesis, signatures)
    await createFolder(dir, founded, configFor(options, own))
    output.result({ member: own.name, dir, profile, genesisHash: hashGenesis(founded.genesis) }, [
      `${dir} is ${own.name}'s node. Start it with: psephos node start --dir ${options.dir}`,
      `Applications connect with ${profile}.`,
    ])
  },
})
