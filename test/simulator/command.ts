import { spawnSync } from 'node:child_process'

/** Runs `npm run simulate`, as bundled code is several times faster than the same code under Jest. */
export function simulate(...options: string[]): { status: number | null; stdout: string } {
  const command = ['run', '--silent', 'simulate', '--', ...options]
  const { status, stdout, stderr } = spawnSync('npm', command, { encoding: 'utf8', maxBuffer: 1e8 })
  if (stdout === '') throw new Error(stderr)
  return { status, stdout }
}
