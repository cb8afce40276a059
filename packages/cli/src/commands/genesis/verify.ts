import { checkSignatures, readFounding } from '@psephos/node'
import { defineCommand } from '../../frame/command.js'
import { describeFounding } from './describe.js'

export default defineCommand<object, [file: string, signatures: string[]]>({
  example: 'psephos genesis verify genesis.json *.signature.json',
  configure: (command) =>
    command
      .argument('<genesis>', 'the file from `psephos genesis build`')
      .argument('[signatures...]', "every founder's signature; without them, only the contents are checked"),
  async run(output, _options, file, signatures) {
    const founding = await readFounding(file, { mayBeOld: true })
    const signed = signatures.length > 0
    if (signed) await checkSignatures(founding.genesis, signatures)
    const [summary, lines] = describeFounding(founding)
    const verdict = signed ? 'Every founder has signed it.' : 'No signatures were given, so none were checked.'
    output.result({ ...summary, signed }, [...lines, `It holds this and nothing else. ${verdict}`])
  },
})
