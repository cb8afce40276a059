import { describe, expect, test } from '@jest/globals'
import { generateKey } from 'psephos'
import { refusedAs, start, unauthorized } from './consortium.js'

/** acme acts by two of its three officers; globex by its one. */
const consortium = () =>
  start({
    members: ['acme', 'globex'],
    users: {
      'erin@acme': ['officer'],
      'finn@acme': ['officer'],
      'desk@acme': ['registrar', 'registrar:customer', 'registrar:auditor'],
      'tess@acme': ['treasurer'],
    },
  })

describe('users', () => {
  test('an id survives rotation, and the old key does not', async () => {
    const ledger = await consortium()
    const { users } = ledger.as('officer@globex')
    const [first, second] = [generateKey(), generateKey()]
    expect(await users.add({ name: 'dave', key: first, roles: ['b', 'a', 'b'] })).toMatchObject({
      state: 'enacted',
      result: ['dave@globex'],
    })
    await ledger.as(first).users.rotate('dave@globex', second)
    expect(await ledger.as(second).whoami()).toEqual({ id: 'dave@globex', member: 'globex', roles: ['a', 'b'] })
    await unauthorized(ledger.as(first).whoami())
    await refusedAs(users.rotate('dave@globex', first), 'KEY_IN_USE')
  })

  test('someone revoked can do nothing, until officers give them a new key', async () => {
    const ledger = await consortium()
    const { users } = ledger.as('officer@globex')
    await users.revoke('bob@globex')
    await unauthorized(ledger.as('bob').whoami())
    await unauthorized(ledger.as('bob').users.rotate('bob@globex', generateKey()))
    const key = generateKey()
    await users.rotate('bob@globex', key)
    expect((await ledger.as(key).whoami()).id).toBe('bob@globex')
  })

  test('enrolling again is harmless, but a name or key is never taken over', async () => {
    const ledger = await consortium()
    const { users } = ledger.as('officer@globex')
    const dave = { name: 'dave', key: generateKey() }
    await users.add(dave)
    await users.add(dave)
    await refusedAs(users.add({ ...dave, roles: ['treasurer'] }), 'USER_EXISTS')
    await refusedAs(users.add({ ...dave, key: generateKey() }), 'USER_EXISTS')
    await refusedAs(users.add({ ...dave, name: 'twin' }), 'KEY_IN_USE')
    await refusedAs(users.add({ name: 'twin', key: ledger.as('alice').committee.members[0].key }), 'KEY_IN_USE')
  })

  test.each([
    [{ name: 'node' }, 'INVALID_NAME'],
    [{ name: 'Dave' }, 'INVALID_NAME'],
    [{ name: 'dave@acme' }, 'INVALID_NAME'],
    [{ roles: ['node'] }, 'INVALID_ROLE'],
    [{ roles: ['Officer'] }, 'INVALID_ROLE'],
    [{ key: `01${'00'.repeat(31)}` }, 'INVALID_KEY'],
    [{ key: 'abc' }, 'INVALID_KEY'],
  ])('%j is refused, with the rest of its call', async (fields, reason) => {
    const { users } = (await consortium()).as('officer@globex')
    await refusedAs(
      users.add([
        { name: 'fine', key: generateKey() },
        { name: 'dave', key: generateKey(), ...fields },
      ]),
      reason,
    )
    expect(await users.get('fine@globex')).toBeUndefined()
  })

  test('the largest call, with the longest names, can be proposed, enacted and listed', async () => {
    const ledger = await consortium()
    const roles = Array.from({ length: 8 }, (_, at) => `${at}`.padEnd(32, 'r'))
    const many = Array.from({ length: 100 }, (_, at) => ({ name: `${at}`.padEnd(64, 'x'), key: generateKey(), roles }))
    const { id } = await ledger.as('erin').users.add(many)
    expect((await ledger.approve(id, 'finn')).result).toHaveLength(100)
    expect(await ledger.as('erin').users.list()).toHaveLength(108)
  })
})

const ACTIONS = {
  revoke: (users) => users.revoke('tess@acme'),
  rotate: (users) => users.rotate('tess@acme', generateKey()),
  setRoles: (users) => users.setRoles('tess@acme', ['auditor']),
  add: (users) => users.add({ name: 'dave', key: generateKey(), roles: ['treasurer'] }),
  setThreshold: (users) => users.setThreshold(1),
}

describe('the wrong person cannot', () => {
  test.each(Object.entries(ACTIONS))('%s', async (name, act) => {
    const ledger = await consortium()
    const before = await ledger.as('auditor').users.list()
    for (const who of ['alice', 'auditor', generateKey()]) await unauthorized(act(ledger.as(who).users))
    await expect(act(ledger.as('desk').users)).rejects.toThrow(/may not call|may handle only/)
    // The other two have no way even to name another member.
    if (!['add', 'setThreshold'].includes(name)) await unauthorized(act(ledger.as('officer@globex').users))

    const { state, id } = await act(ledger.as('erin').users)
    expect(state).toBe('proposed')
    expect((await ledger.approve(id, 'erin', 'erin')).state).toBe('pending')
    await refusedAs(ledger.approve(id, 'officer@globex'), 'NOT_AN_APPROVER')
    await refusedAs(ledger.approve(id, 'auditor'), 'NOT_AN_APPROVER')
    expect(await ledger.as('auditor').users.list()).toEqual(before)
    expect((await ledger.approve(id, 'finn')).state).toBe('enacted')

    const threshold = 1
    const revoking = await ledger.as('finn').users.revoke('erin@acme', { threshold })
    if (revoking.state === 'proposed') await ledger.approve(revoking.id, 'officer@acme')
    await unauthorized(act(ledger.as('erin').users))
  })

  test('lower the threshold and use it in one batch', async () => {
    const erin = (await consortium()).as('erin')
    const identity = erin.contract('_identity')
    const calls = [identity.setThreshold.prepare({ threshold: 1 }), identity.revoke.prepare({ id: 'finn@acme' })]
    await expect(erin.batch(calls)).rejects.toMatchObject({ code: 'NEEDS_APPROVAL' })
    expect((await erin.members.list()).members[0].threshold).toBe(2)
  })

  test("count twice by changing key, or call what is the ledger's own", async () => {
    const ledger = await consortium()
    const { id } = await ledger.as('erin').users.setThreshold(1)
    await ledger.approve((await ledger.as('erin').users.setThreshold(3)).id, 'finn')
    const key = generateKey()
    await ledger.approve(id, 'finn')
    await ledger.as('finn').users.rotate('finn@acme', key)
    expect((await ledger.approve(id, key)).progress[0].approvedBy).toEqual(['erin@acme', 'finn@acme'])

    const identity = ledger.as('officer@globex').contract('_identity')
    await unauthorized(identity.found({ member: 'acme', users: [] }))
    await unauthorized(identity.admit({ member: 'initech', officers: [] }))
    await unauthorized(identity.reserveKey({ member: 'acme', key: 'ab' }))
    await unauthorized(ledger.as('bob').users.list({ member: 'acme' }))
  })
})

describe('a registrar', () => {
  test('alone enrols, rotates and revokes the users whose roles it was given', async () => {
    const { users } = (await consortium()).as('desk')
    expect((await users.add({ name: 'dave', key: generateKey(), roles: ['customer'] })).state).toBe('enacted')
    expect((await users.rotate('dave@acme', generateKey())).state).toBe('enacted')
    expect((await users.revoke('dave@acme')).state).toBe('enacted')
    await refusedAs(users.rotate('dave@acme', generateKey()), 'NOT_ALLOWED')
  })

  test('cannot make, or take over, anyone with more power', async () => {
    const { users } = (await consortium()).as('desk')
    for (const role of ['officer', 'auditor', 'registrar', 'registrar:treasurer']) {
      await refusedAs(users.add({ name: 'dave', key: generateKey(), roles: [role] }), 'NOT_ALLOWED')
    }
    await refusedAs(users.rotate('erin@acme', generateKey()), 'NOT_ALLOWED')
    await refusedAs(users.setRoles('desk@acme', ['officer']), 'NOT_ALLOWED')
    await refusedAs(users.add([], { threshold: 1 }), 'NOT_ALLOWED')
  })
})

describe('a board', () => {
  test('cannot lock itself out', async () => {
    const { users } = (await consortium()).as('officer@globex')
    await refusedAs(users.revoke('officer@globex'), 'THRESHOLD_UNMEETABLE')
    await refusedAs(users.setRoles('officer@globex', []), 'THRESHOLD_UNMEETABLE')
    await refusedAs(users.setThreshold(2), 'THRESHOLD_UNMEETABLE')
  })

  test('that has lost its keys is replaced by the other members', async () => {
    const ledger = await start()
    const key = generateKey()
    const { id } = await ledger.as('officer-1').members.replaceBoard('member-6', { officers: [{ name: 'heir', key }] })
    expect((await ledger.approve(id, 'officer-2', 'officer-3', 'officer-4')).state).toBe('enacted')
    expect((await ledger.as(key).users.add({ name: 'dave', key: generateKey() })).result).toEqual(['dave@member-6'])
    await unauthorized(ledger.as('officer-6').whoami())
  })
})
