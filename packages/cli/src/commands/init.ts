import { existsSync } from 'node:fs'
import { mkdir, symlink, writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import path from 'node:path'
import { defineCommand, UsageError } from '../frame/command.js'
import { starterProject } from '../starter/project.js'
import { pack, TARBALL } from '../starter/tarball.js'

function packageName(folder: string): string {
  const words = path
    .basename(folder)
    .toLowerCase()
    .match(/[a-z0-9]+/g)
  const name = words?.join('-')
  return name === undefined || name === 'psephos' ? 'my-app' : name
}

async function link(target: string, file: string): Promise<void> {
  await mkdir(path.dirname(file), { recursive: true })
  if (!existsSync(file)) await symlink(target, file, 'junction')
}

export default defineCommand<object, [folder: string]>({
  example: 'psephos init my-app',
  configure: (command) => command.argument('<folder>', 'where to make the project; no file is overwritten'),
  async run(output, _, given) {
    const folder = path.resolve(given)
    // The project carries this very copy of Psephos, so it installs anywhere, and its SDK matches these nodes.
    const home = path.dirname(createRequire(import.meta.url).resolve('psephos/package.json'))
    const files = await starterProject(packageName(folder), `file:${TARBALL}`)
    const made = [...Object.keys(files), TARBALL].sort()
    const taken = made.filter((file) => existsSync(path.join(folder, file)))
    if (taken.length > 0) throw new UsageError(`${given} already has ${taken.join(', ')}; name a new folder`)

    output.note('Packing this copy of Psephos for the project…')
    await pack(home, path.dirname(path.join(folder, TARBALL)))
    for (const [file, text] of Object.entries(files)) {
      await mkdir(path.dirname(path.join(folder, file)), { recursive: true })
      await writeFile(path.join(folder, file), text, { flag: 'wx' })
    }
    const modules = path.join(folder, 'node_modules')
    await link(home, path.join(modules, 'psephos'))
    // Without it, `npx psephos` would look for a package of that name in the registry. Windows needs npm's own shims.
    if (process.platform !== 'win32') await link('../psephos/dist/cli.js', path.join(modules, '.bin', 'psephos'))

    output.result({ folder, files: made }, [
      `Made ${given}. In that folder:`,
      '  psephos dev contracts/*.ts   runs it on six local nodes',
      '  npm install && npm test      tests it',
    ])
  },
})
