import { execSync } from 'node:child_process'
import { chmod, mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { inspect } from 'node:util'
import { afterEach, beforeEach, expect, test } from '@jest/globals'
import { keyOf, toBytes, toText, verifyEd25519 } from '@psephos/core'
import { isOpenToOthers, loadProfile } from '../src/files/index.js'
import { generateKey, loadKey, loadPublicKey, saveKey } from '../src/keys/index.js'

let folder, path
beforeEach(async () => (path = join((folder = await mkdtemp(join(tmpdir(), 'psephos-'))), 'alice.key')))
afterEach(() => rm(folder, { recursive: true }))

test('a saved key signs as before, is for its owner alone, and is never replaced', async () => {
  const key = generateKey()
  await saveKey(path, key)
  await expect(saveKey(path, generateKey())).rejects.toThrow('already exists')
  const signature = toText((await loadKey(path)).sign(toBytes('text', 'utf8')), 'base64url')
  expect(verifyEd25519(signature, 'text', keyOf(key))).toBe(true)
  expect((await stat(path)).mode & 0o777).toBe(0o600)
  expect(await readdir(folder)).toEqual(['alice.key'])
})

test('a passphrase hides the seed', async () => {
  const key = generateKey()
  await saveKey(join(folder, 'plain.key'), key)
  const { seed } = JSON.parse(await readFile(join(folder, 'plain.key'), 'utf8'))
  await saveKey(path, key, { passphrase: 'caf\u00e9' })
  expect(await readFile(path, 'utf8')).not.toContain(seed)
  expect(await loadPublicKey(path)).toBe(keyOf(key))
  expect(keyOf(await loadKey(path, { passphrase: 'cafe\u0301' }))).toBe(keyOf(key))
  await expect(loadKey(path)).rejects.toThrow('is encrypted')
  await expect(loadKey(path, { passphrase: 'cafe' })).rejects.toThrow('does not open')
})

test('a key that an editor saved with a BOM and CRLF still loads', async () => {
  const key = generateKey()
  await saveKey(path, key)
  await writeFile(path, `\ufeff${(await readFile(path, 'utf8')).replaceAll('\n', '\r\n')}`)
  expect(keyOf(await loadKey(path))).toBe(keyOf(key))
})

test.each([
  ['a newer release', (text) => text.replace('"version": 1', '"version": 2')],
  ['is damaged', (text) => text.replace(/"publicKey": "\w+"/, `"publicKey": "${'0'.repeat(64)}"`)],
  ['seed: expected 64', (text) => text.replace('"seed": "', '"seed": "0')],
  ['is not JSON', (text) => text.replace('"seed": "', '"seed": z')],
])('a bad key file is refused without quoting the seed: %s', async (message, spoil) => {
  await saveKey(path, generateKey())
  const text = await readFile(path, 'utf8')
  await writeFile(path, spoil(text))
  const error = await loadKey(path).catch((error) => error)
  expect(error.message).toContain(message)
  expect(inspect(error)).not.toContain(JSON.parse(text).seed.slice(0, 8))
})

test('a missing profile, or a key given in its place, says what to do', async () => {
  await expect(loadProfile(path)).rejects.toThrow(/does not exist: .*psephos dev/)
  await saveKey(path, generateKey())
  await expect(loadProfile(path)).rejects.toThrow('another kind of file')
})

test.each(['644', '640', '604', '620'])('a key file of mode %s is refused, with what mends it', async (mode) => {
  const awkward = join(folder, "ann's $HOME.key")
  await saveKey(awkward, generateKey())
  await chmod(awkward, mode)
  await expect(loadPublicKey(awkward)).rejects.toThrow(`other users can open it (mode ${mode})`)
  const { code, message } = await loadKey(pathToFileURL(awkward)).catch((error) => error)
  expect(code).toBe('INVALID_FILE')
  execSync(message.split(': run ')[1])
  await loadKey(awkward)
})

test.each([
  ['a Kubernetes secret under an fsGroup, or a systemd credential', false, 0, 0o440, 1000],
  ["a Kubernetes secret of the default mode, which is everyone's", true, 0, 0o644, 1000],
  ["root's own file, open to a group", true, 0, 0o440, 0],
  ["another user's file, open to a group", true, 1001, 0o640, 1000],
  ['a read-only file of its reader', false, 1000, 0o400, 1000],
])('%s is open to others: %s', (_, isOpen, uid, mode, reader) => {
  expect(isOpenToOthers({ uid, mode, isFile: () => true }, reader)).toBe(isOpen)
})
