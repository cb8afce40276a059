import { afterAll, expect, test } from '@jest/globals'
import { generateKey } from 'psephos'
import { testLedger } from 'psephos/testing'

const users = { 'tess@acme': ['treasurer'], 'tom@acme': ['treasurer', 'clerk'], 'tina@globex': ['treasurer'] }
const ledger = await testLedger({ members: ['acme', 'globex'], users })
afterAll(() => ledger.close())
const [bob, officer] = [ledger.as('bob'), ledger.as('officer@acme')]
const TREASURERS = { to: [{ member: 'acme', role: 'treasurer' }] }
const readersOf = ({ recipients }) => Object.keys(recipients).sort()
const refused = (opening) => expect(opening).rejects.toMatchObject({ code: 'UNAUTHORIZED' })

test.each([
  [TREASURERS.to, ['tess@acme', 'tom@acme']],
  [
    [{ role: 'treasurer' }, 'tom@acme'],
    ['tess@acme', 'tina@globex', 'tom@acme'],
  ],
  [[{ member: 'globex' }], ['auditor@globex', 'bob@globex', 'officer@globex', 'tina@globex']],
  [['globex'], ['auditor@globex', 'bob@globex', 'officer@globex', 'tina@globex']],
])('%j stands for its users', async (to, readers) => {
  const secret = await bob.encrypt(5n, { to })
  expect(readersOf(secret)).toEqual(readers)
  for (const reader of readers) expect(await ledger.as(reader).decrypt(secret)).toBe(5n)
  await refused(ledger.as('alice').decrypt(secret))
})

test.each([
  [{ member: 'acme', role: 'tresurer' }, 'no one is in this group'],
  ['tess', 'no member is named tess'],
  [{ member: 'acme', role: undefined }, 'role: expected a string'],
  [{ member: undefined, role: 'treasurer' }, "member: expected a member's name"],
  [{ member: 'acme', roles: ['treasurer'] }, 'no such field'],
  [{}, "expected a member's name"],
  [null, 'expected an object'],
])('%j is refused', (recipient, message) =>
  expect(bob.encrypt(1, { to: [recipient] })).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    message: expect.stringContaining(message),
  }),
)

test('a leaver gets no new secret, and a newcomer an old one only from a holder', async () => {
  const old = await bob.encrypt('plan', TREASURERS)
  await officer.users.revoke('tom@acme')
  await officer.users.setRoles('alice@acme', ['treasurer'])
  expect(readersOf(await bob.encrypt('next', TREASURERS))).toEqual(['alice@acme', 'tess@acme'])

  await refused(ledger.as('alice').decrypt(old))
  await refused(bob.share(old, TREASURERS))
  const shared = await ledger.as('tess').share(old, TREASURERS)
  expect(shared.ciphertext).toEqual(old.ciphertext)
  expect(readersOf(shared)).toEqual(['alice@acme', 'tess@acme', 'tom@acme'])
  expect(await ledger.as('alice').decrypt(shared)).toBe('plan')
})

test('sharing gives a secret back to someone whose key was replaced', async () => {
  const secret = await bob.encrypt(7, { to: ['bob@globex', 'carol@acme'] })
  const key = generateKey()
  await officer.users.rotate('carol@acme', key)
  await refused(ledger.as(key).decrypt(secret))
  expect(await ledger.as(key).decrypt(await bob.share(secret, { to: ['carol@acme'] }))).toBe(7)
})
