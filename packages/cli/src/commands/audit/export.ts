import { exportLedger, type ExportSummary } from '@psephos/node/audit'
import { Option } from 'commander'
import { defineCommand, wholeNumber } from '../../frame/command.js'
import { dirOption, type FolderOptions } from '../../frame/node-folder.js'
import { progress } from '../../frame/progress.js'

interface Options extends FolderOptions {
  format?: 'jsonl' | 'csv'
  from?: number
  until?: number
}

const height = wholeNumber(1, Number.MAX_SAFE_INTEGER)

export default defineCommand<Options, [file: string]>({
  example: 'psephos audit export ledger.jsonl --dir node',
  configure: (command) =>
    command
      .argument('<file>', 'where to write the export')
      .addOption(dirOption())
      .addOption(
        new Option('--format <format>', 'default: csv for a name ending in .csv, or else jsonl').choices([
          'jsonl',
          'csv',
        ]),
      )
      .option('--from <height>', 'the first block (default: the first that the node has)', height)
      .option('--until <height>', 'the last block (default: the latest)', height),
  async run(output, { dir, format, ...range }, file) {
    const { from, until, transactions } = await exportLedger(dir, file, {
      ...range,
      format: format ?? (/\.csv$/i.test(file) ? 'csv' : 'jsonl'),
      progress: progress(output, (done: ExportSummary) => `block ${done.height} of ${done.until}`),
    })
    output.result({ file, from, until, transactions }, [
      until < from
        ? `Wrote ${file}, with no blocks.`
        : `Wrote ${file}: blocks ${from} to ${until}, ${transactions} transactions.`,
      ...(from > (range.from ?? 1) ? [`This node does not have the blocks before ${from}.`] : []),
    ])
  },
})
