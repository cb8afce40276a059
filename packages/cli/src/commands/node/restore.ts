import { restoreBackup } from '@psephos/node'
import { defineCommand } from '../../frame/command.js'
import { dirOption, type FolderOptions } from '../../frame/node-folder.js'
import { progress } from '../../frame/progress.js'

export default defineCommand<FolderOptions, [file: string]>({
  example: 'psephos node restore monday.backup --dir node',
  configure: (command) => command.argument('<file>', 'a file from `psephos node backup`').addOption(dirOption()),
  async run(output, { dir }, file) {
    const restored = await restoreBackup(
      dir,
      file,
      progress(output, (rows) => `${rows} rows restored`),
    )
    output.result(restored, [
      `Restored the backup of ${restored.takenAt}. Once started, the node catches up, and only then votes again.`,
      ...(restored.movedTo ? [`The database that was there is now ${restored.movedTo}.`] : []),
    ])
  },
})
