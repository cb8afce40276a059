// What tests need beyond Node.js and a base system's shell commands.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync } from 'node:fs'
import { createRequire } from 'node:module'
import { delimiter, join } from 'node:path'

const folders = () => (process.env.PATH ?? '').split(delimiter)

export function onPath(program, more = []) {
  return [...folders(), ...more].map((folder) => join(folder, program)).find((file) => existsSync(file))
}

export const succeeds = (program, ...args) => spawnSync(program, args, { stdio: 'ignore' }).status === 0

/** Debian keeps the server's programs off the PATH, in a folder for each version. */
function postgresFolders(debian = '/usr/lib/postgresql') {
  return existsSync(debian) ? readdirSync(debian).map((version) => join(debian, version, 'bin')) : []
}

/** By the name of Debian's package. A test that needs one is skipped where it is missing. */
export const TOOLS = {
  'build-essential': () => onPath('g++') && onPath('make'),
  curl: () => onPath('curl'),
  'firefox-esr': () => onPath('firefox-esr'),
  git: () => onPath('git'),
  iproute2: () => onPath('ip'),
  'nginx-light': () => onPath('nginx', ['/usr/sbin']),
  openssl: () => onPath('openssl'),
  postgresql: () => onPath('initdb', postgresFolders()),
  procps: () => onPath('ps'),
  'python3-venv': () => succeeds('python3', '-c', 'import ensurepip'),
  softhsm2: () => onPath('softhsm2-util'),
  systemd: () => onPath('systemd-analyze'),
}

/** Set by .ci/run: every tool is installed, and no test is skipped for want of one. */
export const needsEveryTool = () => Boolean(process.env.PSEPHOS_TEST_EVERYTHING)

/** One that starts: Ubuntu's `chromium-browser` may be a script that only says to install a snap. */
export function findChromium() {
  if (process.env.CHROMIUM) return process.env.CHROMIUM
  const starts = (file) => file && succeeds(file, '--version')
  const installed = ['chromium', 'chromium-browser', 'google-chrome'].map((name) => onPath(name)).find(starts)
  return installed ?? [createRequire(import.meta.url)('playwright-core').chromium.executablePath()].find(starts)
}
