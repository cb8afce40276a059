import { existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { hashGenesis, type KeyPair } from '@psephos/core'
import {
  createFolder,
  introduceExplorers,
  pathsOf,
  readFolder,
  readProfileOf,
  ShardFounder,
  type FoundingProgress,
} from '@psephos/node'
import { connect } from '@psephos/sdk'
import { loadKey } from '@psephos/sdk/keys'
import { defineCommand, repeated, UsageError } from '../../frame/command.js'
import type { Output } from '../../frame/output.js'
import { passphraseOf, passphraseOption, type PassphraseOptions } from '../../frame/passphrase.js'
import { toMultiaddr } from '../../governance/arguments.js'
import { addSetUpOptions, configFor, keepOrMakeKey, refuseIfSetUp, type SetUpOptions } from '../node/set-up.js'

const LOOK_MS = 1000
/** From the libp2p port to the HTTP port, as from 7400 to 7480, since the parent's node may have the latter. */
const HTTP_PORT_GAP = 80

interface Options extends SetUpOptions, PassphraseOptions {
  from: string
  address: string[]
  wait: boolean
}

function describeWait({ awaited, differing }: Exclude<FoundingProgress, { founded: object }>): string {
  const advice = ` ${differing.join(' and ')} derived another genesis, and must run this again, with the same release.`
  return `Waiting for ${awaited.join(' and ')} to run psephos shard join.${differing.length > 0 ? advice : ''}`
}

async function follow(output: Output, founder: ShardFounder, key: KeyPair, { address, wait }: Options) {
  for (let said = ''; ; await sleep(LOOK_MS)) {
    const progress = await founder.advance(key, address.map(toMultiaddr))
    if (progress.founded || !wait) return progress
    if (said !== describeWait(progress)) output.note((said = describeWait(progress)))
  }
}

async function join(output: Output, founder: ShardFounder, options: Options, passphrase: string | undefined) {
  const { dir, config, key: keyFile, profile } = pathsOf(options.dir)
  const { name, genesisHash: known } = await founder.plan()
  const isWritten = existsSync(config) && (await readFolder(dir)).network === known
  if (!isWritten) refuseIfSetUp(dir)
  if (known && !existsSync(keyFile))
    throw new UsageError(`${name} is founded, and ${dir} has no node key: give the folder that this member joined with`)

  const { key } = await keepOrMakeKey(dir, passphrase)
  const progress = await follow(output, founder, key, options)
  if (!progress.founded)
    return output.result({ state: 'waiting', ...progress }, [describeWait(progress), 'Run this again once they have.'])
  const { genesis } = progress.founded
  const own = genesis.members.find((member) => member.name === founder.member)!
  const beside = (options.port ?? Number(own.addresses[0]!.split('/').at(-1))) + HTTP_PORT_GAP
  const { httpPort = beside > 65535 ? 0 : beside } = options
  if (!isWritten) await createFolder(dir, progress.founded, configFor({ ...options, httpPort }, own))
  // The parent's configuration may be read-only, and the node needs none of this.
  await introduceExplorers(dir, options.from).catch(({ message }: Error) =>
    output.note(`Set explorers in each config.json, for the two explorers to lead to each other: ${message}`),
  )
  output.result({ state: 'founded', shard: name, member: own.name, dir, profile, genesisHash: hashGenesis(genesis) }, [
    `${name} is founded and linked, with the genesis hash ${hashGenesis(genesis)}.`,
    `${dir} is ${own.name}'s node in it. Start it with: psephos node start --dir ${options.dir}`,
  ])
}

export default defineCommand<Options, [name: string]>({
  example: 'psephos shard join bonds --from node --dir bonds-node --address ledger.acme.example:7401',
  configure: (command) =>
    addSetUpOptions(command, `${HTTP_PORT_GAP} above the libp2p port`)
      .argument('<name>', 'a shard that `psephos shard create` has named this member for')
      .requiredOption('--from <folder>', "this member's node in the shard that voted, whose key signs")
      .requiredOption('--address <host:port>', 'where others reach the new node; may be repeated', repeated)
      .option('--no-wait', 'do what can be done now, and end if other members have yet to join')
      .addOption(passphraseOption()),
  async run(output, options, name) {
    const passphrase = await passphraseOf(options)
    const profile = await readProfileOf(await readFolder(options.from))
    const parent = await connect({ profile, signer: await loadKey(pathsOf(options.from).key, { passphrase }) })
    try {
      const { member, roles } = await parent.whoami()
      if (!roles.includes('node')) throw new UsageError(`${options.from} is not a member's node`)
      await join(output, new ShardFounder(parent, member, name), options, passphrase)
    } finally {
      await parent.close()
    }
  },
})
