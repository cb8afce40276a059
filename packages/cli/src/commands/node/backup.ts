import { takeBackup } from '@psephos/node'
import { defineCommand } from '../../frame/command.js'
import { dirOption, type FolderOptions } from '../../frame/node-folder.js'
import { progress } from '../../frame/progress.js'

const megabytes = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MB`

export default defineCommand<FolderOptions & { settings: boolean }, [file: string]>({
  example: 'psephos node backup monday.backup --dir node',
  configure: (command) =>
    command
      .argument('<file>', 'where to write the backup')
      .addOption(dirOption())
      .option('--no-settings', "leave out this member's private settings, to give the file to another"),
  async run(output, { dir, settings }, file) {
    const { rows, sizeBytes } = await takeBackup(
      dir,
      file,
      progress(output, (bytes) => `${megabytes(bytes)} written`),
      { withSettings: settings },
    )
    output.result(
      { file, rows, sizeBytes },
      `Wrote and checked ${file} (${megabytes(sizeBytes)}). It holds the ledger${settings ? ' and the settings' : ''}, but not the node key.`,
    )
  },
})
