// `npm run example -- NAME`, once the build is done: runs examples/NAME/main.ts on a new consortium, which has the
// example's contracts/ deployed and its voters/ loaded. A dev.json has the arguments of `psephos dev` instead.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { register } from 'tsx/esm/api'
import { cli, startDev } from './dev.js'
import { root } from './root.js'

const [name, ...options] = process.argv.slice(2)
const names = readdirSync(`${root}examples`).filter((name) => existsSync(`${root}examples/${name}/main.ts`))
if (!names.includes(name)) {
  console.error(`Name an example: npm run example -- ${names.join('|')}`)
  process.exit(2)
}

const example = join(root, 'examples', name)

function filesIn(part) {
  const folder = join(example, part)
  return existsSync(folder) ? readdirSync(folder).map((file) => join(folder, file)) : []
}

const dir = mkdtempSync(join(tmpdir(), `psephos-${name}-`))
process.on('exit', () => rmSync(dir, { recursive: true, force: true }))

console.log(`Starting a consortium for examples/${name}…`)
const env = { ...process.env, PSEPHOS_VOTERS: filesIn('voters').join() }
const plan = join(example, 'dev.json')
const dev = existsSync(plan)
  ? startDev([...JSON.parse(readFileSync(plan, 'utf8')), ...options, '--dir', dir], env, example)
  : startDev([...filesIn('contracts'), ...options, '--dir', dir], env)

try {
  // Without this repository's tsconfig.json, `psephos` resolves to the build, as it does in an application.
  register({ tsconfig: false })
  const { main } = await import(pathToFileURL(`${root}examples/${name}/main.ts`).href)
  const network = await dev.started
  if (network.ready) {
    await main(network, cli)
    console.log(`\nFor \`npx psephos\` in another terminal: export PSEPHOS_PROFILE=${network.profile}`)
    console.log(`The network runs until Ctrl-C, which deletes it. Explore it at ${network.explorer}`)
  }
} catch (error) {
  console.error(error)
  process.exitCode = 1
  dev.stop()
}
