import { keyOf } from '@psephos/core'
import { generateKey, isKeyUri, makeTokenKey, saveKey } from '@psephos/sdk/keys'
import { redactUrls } from '@psephos/sdk/redact'
import { defineCommand } from '../../frame/command.js'
import { passphraseOf, passphraseOption, type PassphraseOptions } from '../../frame/passphrase.js'

export default defineCommand<PassphraseOptions, [file: string]>({
  example: 'psephos key new alice.key',
  configure: (command) =>
    command
      .argument('<file>', 'where to write the key, or the PKCS#11 URI of one that a token is to make')
      .addOption(passphraseOption()),
  async run(output, options, file) {
    if (isKeyUri(file)) {
      const publicKey = await makeTokenKey(file)
      return output.result({ file: redactUrls(file), publicKey }, publicKey)
    }
    const key = generateKey()
    const passphrase = await passphraseOf(options)
    await saveKey(file, key, { passphrase })
    output.result({ file, publicKey: keyOf(key), encrypted: passphrase !== undefined }, keyOf(key))
  },
})
