import { runJob, type PruneProgress } from '@psephos/node'
import { InvalidArgumentError, Option } from 'commander'
import { defineCommand, UsageError, wholeNumber } from '../../frame/command.js'
import { dirOption, type FolderOptions } from '../../frame/node-folder.js'
import { progress } from '../../frame/progress.js'

const UNIT_MS = { s: 1000, h: 3_600_000, d: 86_400_000 }

function span(text: string): number {
  const [, count, unit] = /^(\d{1,9}) ?([shd])$/.exec(text.toLowerCase()) ?? []
  if (!count) throw new InvalidArgumentError('Give days, hours or seconds, such as 90d, 12h or 600s.')
  return Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS]
}

const removed = ({ blocks, versions }: PruneProgress): string => `${blocks} blocks and ${versions} old versions of keys`

export default defineCommand<FolderOptions & { keep?: number; before?: number }>({
  example: 'psephos node prune --keep 90d --dir node',
  configure: (command) =>
    command
      .addOption(dirOption())
      .addOption(
        new Option('--keep <span>', 'keep the blocks of the last 90d, 12h, …').argParser(span).conflicts('before'),
      )
      .option('--before <height>', 'remove the blocks below this height', wholeNumber(1, Number.MAX_SAFE_INTEGER)),
  async run(output, { dir, keep, before }) {
    if (keep === undefined && before === undefined) throw new UsageError('say what to remove, with --keep or --before')
    const note = progress(output, (done: PruneProgress) => `${done.stage}: ${removed(done)} removed`)
    for await (const done of runJob(dir, 'prune', before === undefined ? { olderThanMs: keep! } : { before })) {
      const { stage, ...summary } = done
      if (stage !== 'done') note(done)
      else output.result(summary, `Removed ${removed(done)}. This node's blocks begin at ${done.prunedHeight + 1}.`)
    }
  },
})
