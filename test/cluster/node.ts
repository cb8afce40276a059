import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { findRunningNode } from '@psephos/node'
import { isRunning, Running } from './command.js'
import { shiftedClock } from './clock.js'
import { until } from './wait.js'

/** One node's folder, and the process that runs in it: at first one of `psephos dev`'s, later one of our own. */
export class ClusterNode {
  member: string
  shard: string
  dir: string
  http: string
  pid: number | undefined
  #own: Running | undefined

  constructor({ member, shard = 'main', dir, http, pid = undefined }) {
    Object.assign(this, { member, shard, dir, http, pid })
  }

  /** What the latest process has logged. */
  get log() {
    const text = this.#own?.stdout ?? readFileSync(join(this.dir, 'node.log'), 'utf8')
    return text.match(/^\{.*\n/gm)?.map((line) => JSON.parse(line)) ?? []
  }

  /** Undefined while it is not running. */
  async status() {
    return (await findRunningNode(this.dir))?.status()
  }

  /** @param options.env Overrides of its configuration, such as `PSEPHOS_DIAL`. */
  launch({ env = {}, clockOffsetMs = 0, execPath = undefined } = {}) {
    const execArgv = clockOffsetMs ? ['--import', shiftedClock(clockOffsetMs)] : []
    this.#own = new Running(['node', 'start', '--dir', this.dir], { env, execArgv, execPath })
    this.pid = this.#own.child.pid
    return this.#own
  }

  /** Resolves once it is ready, which takes a quorum. */
  async start(options = {}) {
    await this.launch(options).printed(/"msg":"ready"/)
  }

  signal(signal: 'SIGSTOP' | 'SIGCONT') {
    process.kill(this.pid, signal)
  }

  async stop(signal = 'SIGTERM') {
    const { pid } = this
    this.pid = undefined
    if (this.#own) return this.#own.stop(signal)
    if (pid === undefined || !isRunning(pid)) return
    process.kill(pid, 'SIGCONT')
    process.kill(pid, signal)
    await until(`${this.member} has ended`, () => !isRunning(pid))
  }

  kill() {
    return this.stop('SIGKILL')
  }
}
