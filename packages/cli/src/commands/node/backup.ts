import { takeBackup } from '@psephos/node'
import { defineCommand } from '../../frame/command.js'
import { dirOption, type FolderOptions } from '../../frame/node-folder.js'
import { progress } from '../../frame/progress.js'

const megabytes = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MB`

export default defineCommand<FolderOptions, [file: string]>({
  example: 'psephos node backup monday.backup --dir node',
  configure: (command) => command.argument('<file>', 'where to write the backup').addOption(dirOption()),
  async run(output, { dir }, file) {
    const { rows, sizeBytes } = await takeBackup(
      dir,
      file,
      progress(output, (bytes) => `${megabytes(bytes)} written`),
    )
    output.result(
      { file, rows, sizeBytes },
      `Wrote and checked ${file} (${megabytes(sizeBytes)}). It holds the ledger and the settings, but not the node key.`,
    )
  },
})
