import { execFileSync } from 'node:child_process'
import { tmpdir } from 'node:os'

/** The path of a Node.js binary of that major version: this one, or one that npx fetches. */
export function nodeBinary(major) {
  if (process.versions.node.startsWith(`${major}.`)) return process.execPath
  const args = ['--yes', '--prefer-offline', `node@${major}`, '--print', 'process.execPath']
  const env = { ...process.env, npm_config_local_prefix: undefined }
  return execFileSync('npx', args, { cwd: tmpdir(), env, encoding: 'utf8' }).trim()
}
