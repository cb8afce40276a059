// Uses nothing from node_modules: it runs in a fresh clone.
import { spawnSync } from 'node:child_process'
import { existsSync, statSync } from 'node:fs'
import { root } from './root.js'

/** Installs the dependencies unless npm has done so since the lockfile last changed. */
export function installIfNeeded() {
  const installed = `${root}node_modules/.package-lock.json`
  const isFresh = !existsSync(installed)
  // npm writes the two files within moments of each other, in either order.
  if (!isFresh && statSync(installed).mtimeMs > statSync(`${root}package-lock.json`).mtimeMs - 2000) return
  // Under `npm pack --dry-run` or `npm install --global`, npm would hand those settings down.
  const flags = '--include=dev --no-audit --no-fund --dry-run=false --global=false --json=false --workspaces'
  const env = { ...process.env, npm_config_workspace: undefined, PSEPHOS_INSTALLING: '1' }
  const command = `npm ${isFresh ? 'ci' : 'install'} ${flags} --include-workspace-root`
  const { status } = spawnSync(command, { cwd: root, env, shell: true, stdio: ['ignore', 2, 2] })
  if (status !== 0) process.exit(status ?? 1)
}
