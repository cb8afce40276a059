import { loadProfile, requestEnrolment } from '@psephos/sdk'
import { loadKey } from '@psephos/sdk/keys'
import { defineCommand } from '../../frame/command.js'
import { profileOption, shardOption, withLedger, type ConnectionOptions } from '../../frame/connection.js'
import { passphraseOf, passphraseOption } from '../../frame/passphrase.js'

type Options = Pick<ConnectionOptions, 'profile' | 'shard' | 'passphraseFile'> & { nodeKey?: string }

/** Another shard is looked up with the key itself, which must be enrolled in the profile's own. */
async function networkOf(options: Options, key: string): Promise<string> {
  if (options.shard === undefined) return (await loadProfile(options.profile)).genesisHash
  return withLedger({ ...options, key }, async ({ genesisHash }) => genesisHash)
}

export default defineCommand<Options, [file: string, user: string]>({
  example: 'psephos key request dave.key dave@member-1',
  configure: (command) =>
    command
      .argument('<file>', 'your key file, or PKCS#11 URI')
      .argument('<user>', 'whom the key is to stand for, such as dave@acme, or node@acme for a node key')
      .addOption(profileOption())
      .addOption(shardOption().conflicts('nodeKey'))
      .option('--node-key <key>', "for a first officer of a member with no network yet: its node's public key")
      .addOption(passphraseOption()),
  async run(output, options, file, typed) {
    const user = typed.toLowerCase()
    const place =
      options.nodeKey === undefined
        ? { genesisHash: await networkOf(options, file) }
        : { nodeKey: options.nodeKey.toLowerCase() }
    const signer = await loadKey(file, { passphrase: await passphraseOf(options) })
    const request = await requestEnrolment({ signer, user, ...place })
    output.result({ user, ...place, request }, request)
  },
})
