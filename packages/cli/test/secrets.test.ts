import { chmodSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from '@jest/globals'
import { psephos, temporaryFolder } from '../../../test/cluster/command.js'

const cwd = temporaryFolder()
afterAll(() => rmSync(cwd, { recursive: true }))

test('a passphrase file that others can read is refused', async () => {
  const make = () => psephos(['key', 'new', 'ann.key', '--passphrase-file', 'phrase'], { cwd })
  writeFileSync(join(cwd, 'phrase'), 'sesame\n')
  chmodSync(join(cwd, 'phrase'), 0o644)
  expect(await make()).toMatchObject({ code: 1, stderr: expect.stringContaining('run chmod 600 phrase') })
  chmodSync(join(cwd, 'phrase'), 0o600)
  expect((await make()).code).toBe(0)
})

test.each(['--gatway', '--profile'])("a URL's password is not printed when it is given as %s", async (option) => {
  const args = ['query', 'a.b', `${option}=https://ann:SECRET@ledger.invalid/?token=SECRET`, '--json']
  const { stdout, stderr } = await psephos(args, { cwd, env: { PSEPHOS_DEBUG: '1' } })
  expect(JSON.parse(stdout).error.message).toContain('https://***@ledger.invalid/?***')
  expect(stdout + stderr).not.toContain('SECRET')
})
