import { startNode } from '@psephos/node/start'
import type { StartReport } from '../../dev/node-process.js'
import { defineCommand } from '../../frame/command.js'
import { boundHeapGrowth } from '../../frame/heap.js'
import { dirOption, type FolderOptions } from '../../frame/node-folder.js'
import { passphraseOf, passphraseOption, type PassphraseOptions } from '../../frame/passphrase.js'
import { stopRequested } from '../../frame/stop-request.js'

/** Tells `psephos dev`, if that is who started this process. */
function report(message: StartReport): Promise<unknown> | undefined {
  if (process.connected) return new Promise((sent) => process.send!(message, sent))
}

export default defineCommand<FolderOptions & PassphraseOptions>({
  example: 'psephos node start --dir .psephos/member-3',
  configure: (command) => command.addOption(dirOption()).addOption(passphraseOption()),
  async run(output, options) {
    boundHeapGrowth()
    const stop = stopRequested()
    try {
      const node = await startNode(options.dir, { passphrase: await passphraseOf(options) })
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
