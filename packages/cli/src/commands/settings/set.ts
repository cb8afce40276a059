import { findRunningNode, setSettingsOffline } from '@psephos/node'
import { defineCommand } from '../../frame/command.js'
import { JSON_SOURCES, readJsonArgument } from '../../frame/json-argument.js'
import { dirOption, type FolderOptions } from '../../frame/node-folder.js'

export default defineCommand<FolderOptions & { inAdvance?: boolean }, [policy: string, json: string]>({
  example: `psephos settings set token-rules '{"blocked":["carol@member-3"]}' --dir .psephos/member-2`,
  configure: (command) =>
    command
      .argument('<policy>', "the policy's name")
      .argument('<json>', `all of its settings, as a JSON object; ${JSON_SOURCES}`)
      .addOption(dirOption())
      .option('--in-advance', 'accept a policy that is not deployed yet, so that the first vote on it has them'),
  async run(output, { dir, inAdvance }, policy, json) {
    const settings = await readJsonArgument(json)
    const node = await findRunningNode(dir)
    const change = { policy, settings, inAdvance }
    await (node ? node.setSettings(change) : setSettingsOffline(dir, change))
    output.result(
      { policy, live: node !== undefined },
      `Saved. They apply to ${policy} ${node ? "from this node's next vote" : 'once the node is started'}.`,
    )
  },
})
