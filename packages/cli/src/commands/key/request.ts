import { loadProfile, requestEnrolment } from '@psephos/sdk'
import { loadKey } from '@psephos/sdk/keys'
import { defineCommand } from '../../frame/command.js'
import { profileOption } from '../../frame/connection.js'
import { passphraseOf, passphraseOption, type PassphraseOptions } from '../../frame/passphrase.js'

export default defineCommand<PassphraseOptions & { profile: string; nodeKey?: string }, [file: string, user: string]>({
  example: 'psephos key request dave.key dave@member-1',
  configure: (command) =>
    command
      .argument('<file>', 'your key file, or PKCS#11 URI')
      .argument('<user>', 'whom the key is to stand for, such as dave@acme, or node@acme for a node key')
      .addOption(profileOption())
      .option('--node-key <key>', "for a first officer of a member with no network yet: its node's public key")
      .addOption(passphraseOption()),
  async run(output, options, file, typed) {
    const user = typed.toLowerCase()
    const place =
      options.nodeKey === undefined
        ? { genesisHash: (await loadProfile(options.profile)).genesisHash }
        : { nodeKey: options.nodeKey.toLowerCase() }
    const signer = await loadKey(file, { passphrase: await passphraseOf(options) })
    const request = await requestEnrolment({ signer, user, ...place })
    output.result({ user, ...place, request }, request)
  },
})
