import { existsSync } from 'node:fs'
import { hashGenesis } from '@psephos/core'
import { createFolder, markLostState, pathsOf, readGenesisFile, readMemberFile } from '@psephos/node'
import { loadProfile } from '@psephos/sdk/files'
import { loadPublicKey } from '@psephos/sdk/keys'
import { defineCommand, UsageError } from '../../frame/command.js'
import { addSetUpOptions, configFor, refuseIfSetUp, type SetUpOptions } from './set-up.js'

export default defineCommand<SetUpOptions & { profile: string }, [file: string]>({
  example: 'psephos node join genesis.json --profile profile.json --dir node',
  configure: (command) =>
    addSetUpOptions(command)
      .argument('<genesis>', "genesis.json, from any node's folder")
      .requiredOption('--profile <file>', 'a recent profile, which says where the members are now'),
  async run(output, options, file) {
    const { dir, key, member: memberPath } = pathsOf(options.dir)
    refuseIfSetUp(dir)
    const [founded, profile] = await Promise.all([readGenesisFile(file), loadProfile(options.profile)])
    const genesisHash = hashGenesis(founded.genesis)
    if (genesisHash !== profile.genesisHash) throw new UsageError(`${file} and ${options.profile} are of two networks`)
    const nodeKey = await loadPublicKey(key)
    const applied = existsSync(memberPath) ? [await readMemberFile(memberPath)] : []
    const own = [...profile.members, ...applied, ...founded.genesis.members].find((member) => member.key === nodeKey)
    const lostState = founded.genesis.members.some((member) => member.key === nodeKey)
    // A later member's key that has voted is caught at start, by what its peers hold.
    if (lostState) await markLostState(dir, "joined with a founder's key")
    await createFolder(dir, founded, configFor(options, own), profile)
    output.result({ dir, genesisHash, nodeKey, lostState }, [
      `${dir} is a node of network ${genesisHash}.`,
      ...(lostState ? ['Its key may have voted before, so it will not vote until it has caught up.'] : []),
      ...(own || options.port ? [] : ['It opens no libp2p port. If it is to be a member, set listen in config.json.']),
      `Start it with: psephos node start --dir ${options.dir}`,
    ])
  },
})
