import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { promisify } from 'node:util'

/** `--beside` sets the variable, for the processes that measure the other build. */
const CHECKOUT = process.env.BENCH_CHECKOUT ?? fileURLToPath(new URL('../..', import.meta.url))

const built = (file: string): URL => pathToFileURL(join(CHECKOUT, 'dist', file))

/** Everything that is timed runs from dist/, as published: an import by name would give the sources. */
export const sdk: typeof import('psephos') = await import(built('index.js').href)
/** Loaded on first use, as 0.1.0 has no such file. */
export const unattended = (): Promise<typeof import('@psephos/sdk/governance/unattended')> =>
  import(built('unattended.js').href)
export const BROWSER_SDK = built('browser.js')
export const TEST_KIT = built('testing.js')
export const CLI = fileURLToPath(built('cli.js'))

export const contractFile = (name: string): string => fileURLToPath(new URL(`../contracts/${name}.ts`, import.meta.url))

/** Runs the `psephos` command, from the start of its process to its end, and gives what it printed as JSON. */
export async function psephos<Result>(cwd: string, ...args: string[]): Promise<{ tookMs: number; result: Result }> {
  const startMs = performance.now()
  const { stdout } = await promisify(execFile)(process.execPath, [CLI, ...args, '--json'], { cwd, maxBuffer: 2 ** 26 })
  return { tookMs: performance.now() - startMs, result: JSON.parse(stdout) }
}
