import { fork, type ChildProcess } from 'node:child_process'
import { closeSync, openSync } from 'node:fs'
import { join } from 'node:path'
import type { ConsoleLine, OnConsole } from '@psephos/sandbox'
import { UsageError } from '../frame/command.js'

/** What `psephos node start` tells the process that forked it. */
export type StartReport = { ready: true } | { error: { code?: string; message: string } }

/** What it sends with `--console`, for each run that printed. */
export interface ConsoleReport {
  id: string
  lines: readonly ConsoleLine[]
}

const STOP_MS = 3000

/** A node that this process started. It ends itself when this process does, however that happens. */
export class NodeProcess {
  readonly logPath: string
  /** Says how it ended. */
  readonly ended: Promise<string>
  readonly ready: Promise<void>
  readonly #child: ChildProcess

  constructor(
    readonly name: string,
    readonly dir: string,
    onConsole: OnConsole,
  ) {
    this.logPath = join(dir, 'node.log')
    const log = openSync(this.logPath, 'a', 0o600)
    // Six nodes cannot share one override of a port.
    const { PSEPHOS_LISTEN, PSEPHOS_HTTP_PORT, ...env } = process.env // eslint-disable-line @typescript-eslint/no-unused-vars
    const child = fork(process.argv[1]!, ['node', 'start', '--dir', dir, '--console'], {
      stdio: ['ignore', log, log, 'ipc'],
      env,
    })
    closeSync(log)
    this.#child = child
    this.ended = new Promise((resolve) => {
      child.once('exit', (code, signal) => resolve(signal ?? `exit code ${code}`))
      child.once('error', ({ message }) => resolve(message))
    })
    this.ready = new Promise((resolve, reject) => {
      child.on('message', (report: StartReport | ConsoleReport) => {
        if ('lines' in report) onConsole(report.id, report.lines)
        else if ('ready' in report) resolve()
        else reject(new UsageError(`${name}: ${report.error.message}`, report.error.code))
      })
      void this.ended.then((how) => reject(new Error(`${name} ended (${how}) as it started: see ${this.logPath}`)))
    })
  }

  get pid(): number {
    return this.#child.pid!
  }

  async stop(): Promise<void> {
    if (this.#child.connected) this.#child.disconnect()
    this.#child.kill('SIGCONT')
    const timer = setTimeout(() => this.#child.kill('SIGKILL'), STOP_MS)
    await this.ended
    clearTimeout(timer)
  }
}
