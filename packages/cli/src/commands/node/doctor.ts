import { examine } from '@psephos/node'
import { defineCommand } from '../../frame/command.js'
import { dirOption, type FolderOptions } from '../../frame/node-folder.js'
import { columns } from '../../frame/output.js'

export default defineCommand<FolderOptions>({
  example: 'psephos node doctor --dir node',
  configure: (command) => command.addOption(dirOption()),
  async run(output, { dir }) {
    const findings = await examine(dir)
    const failed = findings.filter(({ ok }) => !ok).map(({ check }) => check)
    const rows = findings.map(({ check, ok, detail }) => [ok ? 'ok' : 'FAILED', check, detail])
    output.result({ ok: failed.length === 0, findings }, columns(rows))
    if (failed.length > 0) output.note(`error: put these right: ${failed.join(', ')}`)
    // A voter's module may have left timers or sockets open.
    await new Promise((flushed) => process.stdout.write('', flushed))
    process.exit(failed.length > 0 ? 1 : 0)
  },
})
