import { expect, test } from '@jest/globals'
import { useExample } from './example.js'

const [ALICE, BOB, CAROL] = ['alice@member-1', 'bob@member-2', 'carol@member-3']
const example = useExample('custody')

test('indexes follow a lot that is sold', () => {
  expect(example.running.stdout).toContain('Alice holds lot-2, lot-3\n')
  expect(example.running.stdout).toContain(`Coffee: lot-1 with ${CAROL}, lot-2 with ${ALICE}\n`)
})

test.each([
  ['alice', 1200, 'secret'],
  ['bob', 1200, 1950],
  ['carol', 'secret', 1950],
  ['auditor', 'secret', 'secret'],
])('%s sees every holder, and the prices %s and %s', (reader, first, second) => {
  expect(example.running.stdout).toContain(`${reader} sees ${ALICE} > ${BOB} (${first}) > ${CAROL} (${second})\n`)
})

test('a lot has one open offer, from its holder, which only the buyer accepts', async () => {
  const ledger = await example.connect('alice')
  const [alice, carol] = [ledger.contract('custody'), (await example.connect('carol')).contract('custody')]
  const fails = (call, reason) => expect(call).rejects.toMatchObject({ reason })
  const terms = { lot: 'lot-2', buyer: BOB, price: await ledger.encrypt(5n, { to: [ALICE, BOB] }) }

  await fails(carol.register({ lot: 'lot-2', product: 'tea' }), 'LOT_EXISTS')
  await fails(carol.offer(terms), 'NOT_HOLDER')
  await fails(alice.offer({ ...terms, buyer: CAROL }), 'PRICE_MUST_NAME_BOTH')
  const { result: offer } = await alice.offer(terms)
  await fails(alice.offer(terms), 'NOT_UNIQUE')
  await fails(carol.accept({ offer }), 'NOT_BUYER')
  await fails(carol.cancel({ offer }), 'NOT_A_PARTY')
  await alice.cancel({ offer })
  expect((await alice.offer(terms)).result).not.toBe(offer)
})
