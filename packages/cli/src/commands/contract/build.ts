import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { writeJsonFile } from '@psephos/sdk/files'
import { defineCommand } from '../../frame/command.js'
import { columns } from '../../frame/output.js'
import { buildAll } from '../../governance/artifacts.js'

export default defineCommand<{ out: string }, [files: string[]]>({
  example: 'psephos contract build contracts/*.ts',
  configure: (command) =>
    command
      .argument('<files...>', 'contracts and policies')
      .option('--out <folder>', 'where to write <name>.artifact.json', 'build'),
  async run(output, { out }, files) {
    const all = await buildAll(files)
    await mkdir(out, { recursive: true })
    const written = []
    for (const { artifact, code, manifest } of all) {
      const { name, kind, version } = manifest
      const file = join(out, `${name}.artifact.json`)
      await writeJsonFile(file, artifact, { replace: true })
      written.push({ name, kind, version, code, file })
    }
    output.result(written, columns(written.map(({ name, code, file }) => [name, code, file])))
  },
})
