import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import type { Figures } from './bench.js'
import { adopt, scratchFolder } from './children.js'

const run = promisify(execFile)

/** Builds bench/cometbft, and gives the command. */
export async function buildPeer(): Promise<string> {
  const command = join(scratchFolder(), 'cometbft-bench')
  const cwd = fileURLToPath(new URL('../cometbft', import.meta.url))
  await run('go', ['build', '-buildvcs=false', '-o', command, '.'], { cwd }).catch((error) => {
    throw error.code === 'ENOENT' ? new Error('--peer needs Go: install it, or leave --peer out') : error
  })
  return command
}

/** `command ROW` prints its figures as `name=number`. */
export async function measurePeer(command: string, row: string): Promise<Figures> {
  const running = run(command, [row])
  adopt(running.child)
  const { stdout } = await running
  const read = (name: string): number => {
    const [, text] = new RegExp(`(?:^|\\s)${name}=(-?[\\d.]+)`).exec(stdout) ?? []
    if (text === undefined) throw new Error(`${command} ${row} printed no ${name}=, only:\n${stdout}`)
    return Number(text)
  }
  return {
    perSecond: read('tps'),
    p50Ms: read('p50'),
    p99Ms: read('p99'),
    replicaCpuUs: read('cpu_ms/tx/node') * 1000,
    residentMb: read('rss'),
    diskBytes: read('du/tx'),
    ...(stdout.includes('rtt=') && { roundTripMs: read('rtt'), roundTrips: read('p50') / read('rtt') }),
  }
}
