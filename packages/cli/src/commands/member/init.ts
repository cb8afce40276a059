import { keyOf } from '@psephos/core'
import { pathsOf, signMember } from '@psephos/node'
import { writeJsonFile } from '@psephos/sdk/files'
import { withAgreedKeys } from '@psephos/sdk/governance'
import { defineCommand, repeated, wholeNumber } from '../../frame/command.js'
import { dirOption, type FolderOptions } from '../../frame/node-folder.js'
import { passphraseOf, passphraseOption, type PassphraseOptions } from '../../frame/passphrase.js'
import { parseOfficers, toMultiaddr } from '../../governance/arguments.js'
import { keepOrMakeKey } from '../node/set-up.js'

interface Options extends FolderOptions, PassphraseOptions {
  address: string[]
  officer: string[]
  threshold?: number
  out?: string
}

export default defineCommand<Options, [name: string]>({
  example: 'psephos member init acme --dir node --address ledger.acme.example:7400 --officer ann=ann.key',
  configure: (command) =>
    command
      .argument('<name>', "the member's name on the ledger")
      .addOption(dirOption())
      .requiredOption('--address <host:port>', 'where others reach the node; may be repeated', repeated)
      .requiredOption('--officer <name=key>', "an officer's request, or key file; may be repeated", repeated)
      .option('--threshold <count>', 'how many officers act for the member (default: a majority)', wholeNumber(1, 100))
      .option('--out <file>', 'the public file to hand to the other members (default: <name>.member.json)')
      .addOption(passphraseOption()),
  async run(output, options, name) {
    const { dir, out = `${name}.member.json` } = options
    const given = await parseOfficers(options.officer, options)
    const threshold = options.threshold ?? Math.floor(given.length / 2) + 1
    const passphrase = await passphraseOf(options)
    const keyPath = pathsOf(dir).key
    // First, as an officer's request names it: the error that asks for one then names a key that lasts.
    const { key, isNew } = await keepOrMakeKey(dir, passphrase)
    const officers = await withAgreedKeys(given, name, { nodeKey: keyOf(key) })
    const member = signMember({ name, addresses: options.address.map(toMultiaddr), officers, threshold }, key)
    await writeJsonFile(out, member)
    await writeJsonFile(pathsOf(dir).member, member, { replace: true })
    output.result({ member: name, nodeKey: member.key, keyFile: keyPath, memberFile: out }, [
      `${isNew ? 'Made' : 'Kept'} the node key in ${keyPath}. It never leaves this machine, but for a safe copy.`,
      `Hand ${out} to the other members, and confirm its node key with them by another route:`,
      member.key,
    ])
  },
})
