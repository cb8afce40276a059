import { fork, type ChildProcess } from 'node:child_process'
import { closeSync, openSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { findRunningNode, pathsOf, type NodeStatus } from '@psephos/node'
import { shiftedClock } from '../../test/cluster/clock.js'
import { until } from '../../test/cluster/wait.js'
import { adopt, end, nextMessage } from './children.js'
import { CLI } from './product.js'
import { cpuUs, folderBytes, mainThreadCpuUs, residentMb } from './usage.js'

export const SETTLE_MS = 120_000
const PROFILER = new URL('profiler.js', import.meta.url).href

/** One `psephos node start`, with the shipped defaults. */
export class ReplicaProcess {
  #child!: ChildProcess

  constructor(
    readonly dir: string,
    private readonly canProfile: boolean,
    private readonly clockOffsetMs: number,
  ) {}

  get isRunning(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null
  }

  get cpuUs(): number {
    return cpuUs(this.#child.pid!)
  }

  get mainThreadCpuUs(): number {
    return mainThreadCpuUs(this.#child.pid!)
  }

  get residentMb(): number {
    return residentMb(this.#child.pid!)
  }

  get diskBytes(): number {
    return folderBytes(pathsOf(this.dir).db)
  }

  /** Resolves when it is ready to vote. */
  async start(): Promise<void> {
    const logPath = join(this.dir, 'node.log')
    const log = openSync(logPath, 'a')
    const execArgv = this.canProfile ? ['--import', PROFILER] : []
    if (this.clockOffsetMs) execArgv.push('--import', shiftedClock(this.clockOffsetMs))
    this.#child = adopt(
      fork(CLI, ['node', 'start', '--dir', this.dir], { execArgv, stdio: ['ignore', log, log, 'ipc'] }),
    )
    closeSync(log)
    const report = await nextMessage<{ ready?: true }>(this.#child, this.dir).catch(() => undefined)
    if (!report?.ready) throw new Error(`a replica did not start:\n${readFileSync(logPath, 'utf8').slice(-2000)}`)
    this.#child.once('exit', (code, signal) => {
      if (signal === 'SIGKILL') return
      console.error(`A replica ended (${signal ?? code}):\n${readFileSync(logPath, 'utf8').slice(-2000)}`)
      process.exit(1)
    })
  }

  kill(): Promise<void> {
    return end(this.#child)
  }

  freeze(): void {
    this.#child.kill('SIGSTOP')
  }

  thaw(): void {
    this.#child.kill('SIGCONT')
  }

  async status(): Promise<NodeStatus> {
    return (await findRunningNode(this.dir))!.status()
  }

  /** Waits until it votes, and has this block. */
  async reach(height: number): Promise<void> {
    const isThere = (): Promise<boolean> => this.status().then((now) => now.ready && now.height >= height)
    await until(`${this.dir} has caught up`, isThere, SETTLE_MS)
  }

  async setSettings(policy: string, settings: object): Promise<void> {
    await (await findRunningNode(this.dir))!.setSettings({ policy, settings })
  }

  /** Gives the function that ends the profile and writes it. */
  async startProfile(profileTo: string): Promise<() => Promise<unknown>> {
    const ask = (message: object): Promise<unknown> => (this.#child.send(message), nextMessage(this.#child, this.dir))
    await ask({ profileTo })
    return () => ask({ endProfile: true })
  }
}
