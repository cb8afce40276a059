import { execFileSync, spawn } from 'node:child_process'
import { copyFileSync, mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@jest/globals'
import { temporaryFolder, until } from '../cluster/index.js'
import { skippedUnless } from '../jest/needs.js'
import { exchange, install, Machine, STEPS } from './guide.js'
import { TALLY } from './support.js'

// It changes the machine's network namespaces, so it runs only when asked, as it is by .ci/run.
const { test } = skippedUnless(process.env.PSEPHOS_TEST_NAMESPACES, 'root, iproute2 and PSEPHOS_TEST_NAMESPACES=1')

const ip = (words: string) => execFileSync('ip', words.split(' '))
const hub = `psephos-${process.pid}`

/** A machine with a network of its own, so that every default address and port is used as it is. */
class Host extends Machine {
  constructor(parent: string, index: number) {
    super(parent, `member-${index}`, `192.0.2.${index}:7400`)
    delete this.env.PSEPHOS_HTTP_PORT
    this.env.SPACE = `${hub}-${index}`
  }

  shell(script: string) {
    return super.shell('exec ip netns exec "$SPACE" bash -ec "$SCRIPT"', { SCRIPT: script })
  }

  spawn() {
    const options = { cwd: this.cwd, env: { ...process.env, ...this.env }, stdio: 'ignore' }
    return spawn('ip', ['netns', 'exec', this.env.SPACE, ...STEPS.start.trim().split(' ')], options)
  }

  succeeds(script: string) {
    return this.shell(script).then(
      () => true,
      () => false,
    )
  }
}

test('the guide works on six hosts, and the network outlives a cut between three and three', async () => {
  const parent = temporaryFolder()
  const indices = [1, 2, 3, 4, 5, 6]
  install(parent)
  const hosts = indices.map((index) => new Host(parent, index))
  const everyone = (step) => Promise.all(hosts.map((host) => host.follow(step)))
  const call = 'psephos call tally.increment \'{"key":"a"}\' --profile node/profile.json --key officer.key --json'
  const spaces = []
  const running = []
  try {
    for (const space of [hub, ...hosts.map(({ env }) => env.SPACE)]) {
      ip(`netns add ${space}`)
      spaces.push(space)
    }
    for (const bridge of ['near', 'far']) ip(`-n ${hub} link add ${bridge} up type bridge`)
    for (const index of indices) {
      ip(`-n ${hub} link add port${index} up master near type veth peer name eth0 netns ${hub}-${index}`)
      ip(`-n ${hub}-${index} address add 192.0.2.${index}/24 dev eth0`)
      for (const device of ['lo', 'eth0']) ip(`-n ${hub}-${index} link set ${device} up`)
    }

    await everyone('enrol')
    exchange(hosts, '.member.json')
    mkdirSync(join(hosts[0].cwd, 'contracts'))
    copyFileSync(TALLY, join(hosts[0].cwd, 'contracts/token.ts'))
    await hosts[0].follow('build')
    exchange(hosts, 'genesis.json')
    await everyone('sign')
    exchange(hosts, '.signature.json')
    await everyone('init')
    running.push(...hosts.map((host) => host.spawn()))
    for (const host of hosts) await until('it is ready', () => host.succeeds('psephos node status --dir node'))
    expect(JSON.parse(await hosts[0].shell(call)).result).toBe(1)
    expect(await hosts[0].succeeds(': < /dev/tcp/192.0.2.2/7400')).toBe(true)
    expect(await hosts[0].succeeds(': < /dev/tcp/192.0.2.2/7480')).toBe(false)

    for (const index of [4, 5, 6]) ip(`-n ${hub} link set port${index} master far`)
    await until('it finds no quorum', async () => !(await hosts[0].succeeds('psephos node status --dir node')))
    for (const index of [4, 5, 6]) ip(`-n ${hub} link set port${index} master near`)
    expect(JSON.parse(await hosts[5].shell(call)).result).toBe(2)
    for (const host of hosts) await host.follow('wait')
  } finally {
    for (const child of running) child.kill('SIGKILL')
    for (const space of spaces) ip(`netns delete ${space}`)
    rmSync(parent, { recursive: true, maxRetries: 3 })
  }
}, 180_000)
