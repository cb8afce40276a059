import { loadPublicKey } from '@psephos/sdk/keys'
import { defineCommand } from '../../frame/command.js'

export default defineCommand<object, [file: string]>({
  example: 'psephos key show alice.key',
  configure: (command) => command.argument('<file>', 'a key file'),
  async run(output, _options, file) {
    const publicKey = await loadPublicKey(file)
    output.result({ file, publicKey }, publicKey)
  },
})
