import { keyOf } from '@psephos/core'
import { generateKey, saveKey } from '@psephos/sdk/keys'
import { defineCommand } from '../../frame/command.js'
import { passphraseOf, passphraseOption, type PassphraseOptions } from '../../frame/passphrase.js'

export default defineCommand<PassphraseOptions, [file: string]>({
  example: 'psephos key new alice.key',
  configure: (command) => command.argument('<file>', 'where to write the key').addOption(passphraseOption()),
  async run(output, options, file) {
    const key = generateKey()
    const passphrase = await passphraseOf(options)
    await saveKey(file, key, { passphrase })
    output.result({ file, publicKey: keyOf(key), encrypted: passphrase !== undefined }, keyOf(key))
  },
})
