// npm runs this before it packs, after it clones a git dependency, and after every install in this repository.
// Only the first two need a build. It also runs `prepare` when a project links to an installed copy, which has no
// scripts folder: package.json checks for that.
import path from 'node:path'
import { root } from './root.js'

const { npm_command: command, INIT_CWD: startedIn = root, PSEPHOS_INSTALLING } = process.env
const startedHere = !path.relative(root, startedIn).startsWith('..')
if (!PSEPHOS_INSTALLING && (command === 'pack' || command === 'publish' || !startedHere)) {
  process.argv.push('--types')
  await import('./build.js')
}
