import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from '@jest/globals'
import { root, temporaryFolder } from '../cluster/command.js'

const parent = temporaryFolder()
afterAll(() => rmSync(parent, { recursive: true }))
let machines = 0

const PROGRAM = `printf '#!/bin/sh\\n' > "$file"; /bin/chmod +x "$file"`
const APT = `for name; do
  case $name in chromium|curl|firefox-esr|git|openssl) file=$PATH/$name;; nginx-light) file=$PATH/nginx;; softhsm2) file=$PATH/softhsm2-util;; build-essential) file=$PATH/make; ${PROGRAM}; file=$PATH/g++;; iproute2) file=$PATH/ip;; procps) file=$PATH/ps;; postgresql) file=$PATH/initdb;; python3-venv) file=$PATH/python3;; systemd) file=$PATH/systemd-analyze;; *) continue;; esac
  ${PROGRAM}
done`
const PLAYWRIGHT = `file=$('${process.execPath}' -p "require('playwright-core').chromium.executablePath()")
/bin/mkdir -p "\${file%/*}"; ${PROGRAM}`

/** Runs Node on a machine whose PATH has only these stand-ins, each of which logs how it was called. */
function onMachine(programs: Record<string, string>, { uid = 0, env = {}, args = ['scripts/pretest.js'] } = {}) {
  const home = join(parent, `${machines++}`)
  const [PATH, log] = [join(home, 'bin'), join(home, 'log')]
  mkdirSync(PATH, { recursive: true })
  symlinkSync('/usr/bin/env', join(PATH, 'env'))
  for (const [name, body] of Object.entries(programs)) {
    const script = `#!/bin/sh\necho "${name} $*" >> '${log}'\necho '${name} runs' >&2\n${body}\n`
    writeFileSync(join(PATH, name), script, { mode: 0o755 })
  }
  const asUser = ['--import', `data:text/javascript,process.getuid = () => ${uid}`]
  const { status, stderr } = spawnSync(process.execPath, [...asUser, ...args], {
    cwd: root,
    env: { PATH, PLAYWRIGHT_BROWSERS_PATH: join(home, 'browsers'), ...env },
    encoding: 'utf8',
  })
  return { status, stderr, calls: existsSync(log) ? readFileSync(log, 'utf8') : '' }
}

test('a machine that has a browser is left as it is, and told what it lacks', () => {
  const { status, stderr, calls } = onMachine({ chromium: '', 'apt-get': APT, git: '' })
  expect({ status, calls }).toEqual({ status: 0, calls: 'chromium --version\n' })
  expect(stderr).toMatch(/^Not installed: .*iproute2, .*openssl, .*procps.*\. Tests that need them are skipped/)
})

test.each([
  ['root', 0, {}],
  ['a user whose sudo needs no password', 1000, { sudo: 'shift; [ "$1" = true ] || exec "$@"' }],
])("%s gets Debian's browser and nothing more, and is told first", (_, uid, more) => {
  const { status, stderr, calls } = onMachine({ 'apt-get': APT, 'playwright-core': PLAYWRIGHT, ...more }, { uid })
  expect(status).toBe(0)
  expect(stderr.split('runs')[0]).toContain('The tests need chromium. Installing with')
  expect(calls).toMatch(/^apt-get -qq install --yes --no-install-recommends chromium\n$/m)
  expect(calls).not.toContain('playwright')
})

test.each([
  ['sudo wants a password', 1000, { 'apt-get': APT, sudo: 'exit 1' }],
  ['apt-get gives a browser that does not start', 0, { 'apt-get': '', 'chromium-browser': 'exit 1' }],
])("Playwright's browser is fetched where %s", (_, uid, programs) => {
  const { status, stderr, calls } = onMachine({ ...programs, 'playwright-core': PLAYWRIGHT }, { uid })
  expect(status).toBe(0)
  expect(stderr).toMatch(/Downloading Playwright's build.*playwright-core runs/s)
  expect(['apt-get', '--with-deps'].map((word) => calls.includes(word))).toEqual([uid === 0, uid === 0])
})

test('with no way to get a browser, it stops at once and says what to do', () => {
  expect(onMachine({ 'playwright-core': 'exit 1' })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Could not get a Chromium that starts. Install one'),
  })
})

test('for .ci/run it installs every tool, or fails', () => {
  const env = { PSEPHOS_TEST_EVERYTHING: '1' }
  const installed = onMachine({ chromium: '', 'apt-get': APT }, { env })
  expect(installed).toMatchObject({
    status: 0,
    calls: expect.stringMatching(/install .* git iproute2 .*openssl .*procps/),
  })
  const failed = onMachine({ chromium: '', 'apt-get': 'exit 100' }, { env })
  expect(failed).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/Could not install .*git, iproute2, .*openssl/),
  })
})

test('a test whose tool is missing is named as skipped, but .ci/run runs it', () => {
  const jest = ['--experimental-vm-modules', 'node_modules/jest/bin/jest.js']
  const args = [...jest, '--roots', 'test/setup', '--testMatch', '**/needs-openssl.js']
  expect(onMachine({}, { args })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('Skipped: openssl starts [needs openssl]'),
  })
  expect(onMachine({}, { args, env: { PSEPHOS_TEST_EVERYTHING: '1' } })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('ENOENT'),
  })
})
