import { loadPublicKey } from '@psephos/sdk/keys'
import { redactUrls } from '@psephos/sdk/redact'
import { defineCommand } from '../../frame/command.js'

export default defineCommand<object, [file: string]>({
  example: 'psephos key show alice.key',
  configure: (command) => command.argument('<file>', 'a key file, or a PKCS#11 URI'),
  async run(output, _options, file) {
    const publicKey = await loadPublicKey(file)
    output.result({ file: redactUrls(file), publicKey }, publicKey)
  },
})
