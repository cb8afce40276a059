import { readConfig, readSettings } from '@psephos/node'
import { defineCommand } from '../../frame/command.js'
import { dirOption, type FolderOptions } from '../../frame/node-folder.js'

export default defineCommand<FolderOptions, [policy: string | undefined]>({
  example: 'psephos settings show token-rules --dir .psephos/member-2',
  configure: (command) => command.argument('[policy]', "the policy's name (default: all)").addOption(dirOption()),
  async run(output, { dir }, policy) {
    // A mistyped folder must not look like a node with no settings.
    await readConfig(dir, process.env)
    const all = await readSettings(dir)
    output.result(policy === undefined ? all : Object.hasOwn(all, policy) ? all[policy] : {})
  },
})
