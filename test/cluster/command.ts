import { execFile, fork } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { until } from './wait.js'

export const root = fileURLToPath(new URL('../..', import.meta.url))
export const CLI = join(root, 'dist/cli.js')

export const temporaryFolder = () => mkdtempSync(join(tmpdir(), 'psephos-'))

/** Runs the built command to its end. */
export function psephos(args: string[], { cwd = undefined, env = {} } = {}) {
  return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
    execFile(process.execPath, [CLI, ...args], { cwd, env: { ...process.env, ...env } }, (error, stdout, stderr) =>
      resolve({ code: Number(error?.code ?? 0), stdout, stderr }),
    )
  })
}

/** Runs it with --json, and throws unless it succeeds. */
export async function psephosJson(args: string[], options = {}) {
  const { code, stdout, stderr } = await psephos([...args, '--json'], options)
  if (code !== 0) throw new Error(`psephos ${args.join(' ')} exited with ${code}: ${stderr}`)
  return JSON.parse(stdout)
}

/** A command that goes on running. It is forked, so it ends with the test's process whatever happens. */
export class Running {
  stdout = ''
  stderr = ''
  readonly child
  readonly exited

  constructor(args: string[], { cwd = undefined, env = {}, execArgv = [], execPath = undefined, script = CLI } = {}) {
    this.child = fork(script, args, { cwd, env: { ...process.env, ...env }, execArgv, execPath, silent: true })
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text))
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text))
    this.exited = once(this.child, 'exit').then(([code, signal]) => code ?? signal)
  }

  /** Waits until it has printed a match, on either stream. */
  printed(pattern: RegExp) {
    return until(`it prints ${pattern}`, () => {
      const match = pattern.exec(this.stdout) ?? pattern.exec(this.stderr)
      if (!match && this.child.stderr.closed && this.child.stdout.closed) throw new Error(`it ended: ${this.stderr}`)
      return match
    })
  }

  stop(signal = 'SIGTERM') {
    this.child.kill(signal)
    this.child.kill('SIGCONT')
    return this.exited
  }
}

export function isRunning(pid: number) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}
