import { restoreBackup } from '@psephos/node'
import { defineCommand } from '../../frame/command.js'
import { dirOption, type FolderOptions } from '../../frame/node-folder.js'
import { progress } from '../../frame/progress.js'

export default defineCommand<FolderOptions, [file: string]>({
  example: 'psephos node recover agreed.backup --dir node',
  configure: (command) =>
    command.argument('<file>', 'the backup, of any member, that the members have agreed on').addOption(dirOption()),
  async run(output, { dir }, file) {
    const note = progress(output, (rows) => `${rows} rows restored`)
    const restored = await restoreBackup(dir, file, note, { adopt: true })
    output.result(restored, [
      `This node has taken the ledger and the votes of ${restored.takenAt} as its own, and will vote as soon as it starts.`,
      ...(restored.movedTo ? [`The database that was there is now ${restored.movedTo}.`] : []),
    ])
  },
})
