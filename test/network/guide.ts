import { execFile } from 'node:child_process'
import { copyFileSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { promisify } from 'node:util'
import { choosePorts, CLI, ClusterNode, root } from '../cluster/index.js'

const guide = readFileSync(join(root, 'docs/operations.md'), 'utf8')

/** The guide's shell blocks, by the name that follows `sh excerpt`. */
export const STEPS = Object.fromEntries(
  [...guide.matchAll(/^```sh excerpt (\w+)\n(.*?)^```/gms)].map(([, name, script]) => [name, script]),
)

/** One member's machine: a folder of its own, in which the guide's commands are typed. */
export class Machine {
  readonly node: ClusterNode
  readonly cwd: string
  readonly env: Record<string, string>

  constructor(parent: string, member: string, address: string) {
    this.cwd = join(parent, member)
    mkdirSync(this.cwd)
    // They share one loopback interface, so they cannot all have the default HTTP port.
    const PATH = join(parent, 'node_modules/.bin') + delimiter + process.env.PATH
    this.env = { PATH, MEMBER: member, ADDRESS: address, PSEPHOS_HTTP_PORT: '0' }
    this.node = new ClusterNode({ member, dir: join(this.cwd, 'node'), http: undefined })
  }

  async shell(script: string, env = {}) {
    const options = { cwd: this.cwd, env: { ...process.env, ...this.env, ...env } }
    return (await promisify(execFile)('bash', ['-ec', script], options)).stdout
  }

  follow(step: string, env = {}) {
    if (!STEPS[step]) throw new Error(`the guide has no step named ${step}`)
    return this.shell(STEPS[step], env)
  }

  start(env = {}) {
    return this.node.start({ env: { ...this.env, ...env } })
  }
}

/** Puts `psephos` on every machine's path, and where a voter can import it. */
export function install(parent: string) {
  mkdirSync(join(parent, 'node_modules/.bin'), { recursive: true })
  symlinkSync(CLI, join(parent, 'node_modules/.bin/psephos'))
  symlinkSync(root, join(parent, 'node_modules/psephos'))
}

export async function createMachines(parent: string, names: string[]) {
  install(parent)
  const ports = await choosePorts(names.length)
  return names.map((name, index) => new Machine(parent, name, `127.0.0.1:${ports[index]}`))
}

/** Hands each machine's files with this ending to every other. */
export function exchange(machines: Machine[], ending: string) {
  for (const from of machines) {
    for (const file of readdirSync(from.cwd).filter((name) => name.endsWith(ending))) {
      for (const to of machines) if (to !== from) copyFileSync(join(from.cwd, file), join(to.cwd, file))
    }
  }
}
