import { fork } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { root } from './root.js'

export const cli = `${root}dist/cli.js`

/** Runs `psephos dev`, and ends this process with it. `started` gives the line that it prints. */
export function startDev(args, env = process.env, cwd = undefined) {
  // A forked `psephos dev` ends when this process does, however that happens.
  const dev = fork(cli, ['dev', ...args, '--json'], { env, cwd, stdio: ['ignore', 'pipe', 'inherit', 'ipc'] })
  dev.on('exit', (code) => process.exit(process.exitCode || (code ?? 1)))
  for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'disconnect']) process.on(event, () => dev.kill())
  const started = once(createInterface({ input: dev.stdout }), 'line').then(([line]) => JSON.parse(line))
  return { started, stop: () => dev.kill() }
}
