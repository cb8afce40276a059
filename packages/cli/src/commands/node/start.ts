import { startNode } from '@psephos/node/start'
import { Option } from 'commander'
import type { ConsoleReport, StartReport } from '../../dev/node-process.js'
import { defineCommand } from '../../frame/command.js'
import { boundHeapGrowth } from '../../frame/heap.js'
import { dirOption, type FolderOptions } from '../../frame/node-folder.js'
import { passphraseOf, passphraseOption, type PassphraseOptions } from '../../frame/passphrase.js'
import { stopRequested } from '../../frame/stop-request.js'

/** Tells `psephos dev`, if that is who started this process. */
function report(message: StartReport | ConsoleReport): Promise<unknown> | undefined {
  if (process.connected) return new Promise((sent) => process.send!(message, sent))
}

export default defineCommand<FolderOptions & PassphraseOptions & { trustDisk?: boolean } & { console?: boolean }>({
  example: 'psephos node start --dir .psephos/member-3',
  configure: (command) =>
    command
      .addOption(dirOption())
      .addOption(passphraseOption())
      .option('--trust-disk', 'with f = 0, start without every member: only if no later copy of this database ever ran')
      .addOption(new Option('--console', 'tell psephos dev what contracts print').hideHelp()),
  async run(output, options) {
    boundHeapGrowth()
    const stop = stopRequested()
    try {
      const node = await startNode(options.dir, {
        trustDisk: options.trustDisk,
        passphrase: await passphraseOf(options),
        onConsole: options.console ? (id, lines) => void report({ id, lines }) : undefined,
      })
      const served = node.ready.then(() => report({ ready: true })).then(() => stop)
      await Promise.race([stop, served]).finally(() => node.stop())
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException
      output.failure(error)
      await report({ error: { code, message } })
      process.exitCode = 1
    }
    // Whatever is still open, such as the channel to `psephos dev`, must not keep a stopped node alive.
    process.exit()
  },
})
