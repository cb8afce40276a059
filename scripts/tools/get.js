import { spawnSync } from 'node:child_process'
import { findChromium, onPath, succeeds } from './find.js'

const run = ([program, ...args]) => spawnSync(program, args, { stdio: ['ignore', 2, 2] }).status === 0

/** The words that make a command run as root. Undefined if that takes a password, for which a test run never asks. */
function asRoot() {
  if (process.getuid?.() === 0) return []
  return succeeds('sudo', '-n', 'true') ? ['sudo', '-n'] : undefined
}

/** Does nothing where it may not use apt-get. */
export function getFromDebian(names) {
  const sudo = onPath('apt-get') && asRoot()
  if (!sudo) return
  console.error(`The tests need ${names.join(', ')}. Installing with ${[...sudo, 'apt-get'].join(' ')}…`)
  const apt = [...sudo, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq']
  // One source that is out of reach fails the update, and the others may still have the packages.
  run([...apt, 'update'])
  run([...apt, 'install', '--yes', '--no-install-recommends', ...names])
}

function getFromPlaywright() {
  console.error("The tests need chromium. Downloading Playwright's build into its cache folder…")
  const libraries = onPath('apt-get') && asRoot() ? ['--with-deps'] : []
  run(['playwright-core', 'install', '--no-shell', '--no-remove', ...libraries, 'chromium'])
}

/** Gives its path, unless neither source gave one that starts. */
export function getChromium() {
  for (const get of [() => {}, () => getFromDebian(['chromium']), getFromPlaywright]) {
    get()
    const found = findChromium()
    if (found) return found
  }
}
