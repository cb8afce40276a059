import { describe, expect, test } from '@jest/globals'
import { consentStatement, keyOf, memberStatement, toBytes, toText } from '@psephos/core'
import fc from 'fast-check'
import { generateKey, requestEnrolment } from 'psephos'
import { openRequest } from '@psephos/sdk/governance'
import { newcomer, refusedAs, start, unauthorized } from './consortium.js'

const ELSEWHERE = 'e'.repeat(64)
const sign = (key, statement) => toText(key.sign(toBytes(statement, 'utf8')), 'base64url')
const consentOf = (key, user, place) => sign(key, consentStatement(place, user))

/** Each way in which member-1 can bind a key, by the id that it gets. They pass the SDK's own checks by. */
const BINDINGS = {
  'dave@member-1': (who, agreed) => who.contract('_identity').add({ users: [{ name: 'dave', ...agreed }] }),
  'alice@member-1': (who, agreed) => who.contract('_identity').rotate({ id: 'alice@member-1', ...agreed }),
  'officer@member-1': (who, agreed) => who.contract('_identity').rotate({ id: 'officer@member-1', ...agreed }),
  'heir@member-2': (who, agreed) =>
    who.contract('_identity').replaceBoard({ member: 'member-2', officers: [{ name: 'heir', ...agreed }] }),
  'node@member-1': (who, agreed) => who.contract('_members').rotateNodeKey({ name: 'member-1', ...agreed }),
}

/** A call that is parked has passed every check. */
const passes = (call) => call.catch((error) => expect(error.code).toBe('NEEDS_APPROVAL'))

test.each(Object.entries(BINDINGS))(
  'a key becomes %s only by its own word, for that id and network',
  async (id, bind) => {
    const ledger = await start({ members: 3 })
    const officer = ledger.as('officer-1')
    const here = { genesisHash: officer.genesisHash }
    const holder = generateKey()
    const key = keyOf(holder)
    for (const consent of [
      undefined,
      'not a signature',
      '_'.repeat(86),
      consentOf(generateKey(), id, here),
      consentOf(holder, id.replace(/@.*/, '@member-3'), here),
      consentOf(holder, `x${id}`, here),
      consentOf(holder, id, { genesisHash: ELSEWHERE }),
      consentOf(holder, id, { nodeKey: here.genesisHash }),
    ]) {
      await refusedAs(bind(officer, { key, consent }), 'NO_CONSENT')
    }
    await unauthorized(ledger.as(holder).whoami())
    await passes(bind(officer, { key, consent: consentOf(holder, id, here) }))
  },
)

test("whoever sees a request can neither take its key, nor stand in its holder's way", async () => {
  const ledger = await start({ members: 3 })
  const [own, other] = [ledger.as('officer-1'), ledger.as('officer-2')]
  const [signer, genesisHash] = [generateKey(), own.genesisHash]
  const request = await requestEnrolment({ signer, user: 'dave@member-1', genesisHash })
  await expect(other.users.add({ name: 'dave', key: request })).rejects.toThrow('was made for dave@member-1')
  const seen = openRequest(request, 'dave@member-1', { genesisHash })
  await refusedAs(other.contract('_identity').add({ users: [{ name: 'dave', ...seen }] }), 'NO_CONSENT')
  await refusedAs(other.users.add({ name: 'dave', key: signer.publicKey }), 'NO_CONSENT')
  await own.users.add({ name: 'dave', key: ` ${request.toUpperCase()}\r\n` })
  expect((await ledger.as(signer).whoami()).id).toBe('dave@member-1')
})

test("a new member's keys have all agreed to that very member", async () => {
  const officer = (await start({ members: 3 })).as('officer-1')
  const { key: node, officers, ...rest } = newcomer('initech')
  const [{ key: ann }] = officers
  const annAt = (place) => [{ name: 'ann', key: keyOf(ann), consent: consentOf(ann, 'ann@initech', place) }]
  const member = { ...rest, key: keyOf(node), officers: annAt({ nodeKey: keyOf(node) }), threshold: 1 }
  const signed = { ...member, signature: sign(node, memberStatement(member)) }
  const thief = generateKey()
  const add = (change) => officer.members.add({ ...signed, ...change })
  for (const change of [
    { signature: undefined },
    { officers: [{ name: 'ann', key: thief }] },
    { officers: [{ name: 'ann', key: keyOf(ann) }] },
    { officers: annAt({ genesisHash: officer.genesisHash }) },
    { key: thief },
    { name: 'hooli' },
  ]) {
    await refusedAs(add(change), 'NO_CONSENT')
  }
  expect((await add({})).state).toBe('proposed')
})

describe('a request', () => {
  const options = { signer: generateKey(), user: 'dave@acme', genesisHash: 'a'.repeat(64) }

  test('is refused by name once any character of it is changed or dropped', async () => {
    const request = await requestEnrolment(options)
    const edits = [fc.nat(request.length - 1), fc.constantFrom('', ...'0123456789abcdefz:@')] as const
    const property = fc.property(...edits, (at, put) => {
      fc.pre(request[at] !== put)
      const changed = request.slice(0, at) + put + request.slice(at + 1)
      expect(() => openRequest(changed, options.user, options)).toThrow('the request for dave@acme')
    })
    fc.assert(property, { seed: 1, numRuns: 300 })
  })

  test.each([
    [{ user: 'dave' }, { code: 'INVALID_ARGUMENT', path: 'user' }],
    [{ genesisHash: undefined }, { code: 'INVALID_ARGUMENT', path: 'genesisHash' }],
    [{ signer: { ...generateKey(), publicKey: options.signer.publicKey } }, { code: 'SIGNER_FAILED' }],
  ])('is not made from bad input (%#)', (change, error) =>
    expect(requestEnrolment({ ...options, ...change })).rejects.toMatchObject(error),
  )
})
