import { describe, expect, test } from '@jest/globals'
import { generateKey, verifyReceipt } from 'psephos'
import { contract, method, policy, query } from 'psephos/contract'
import { buildContract, EXECUTION_VERSIONS } from '@psephos/sandbox'
import rules from '../../examples/starter/contracts/token-rules.js'
import token from '../../examples/starter/contracts/token.js'
import { newcomer, refusedAs, start, unauthorized } from './consortium.js'

const { artifact } = await buildContract('examples/token/token.ts')
const pay = (ledger) => ledger.as('alice').contract('token').transfer({ to: 'bob@member-2', amount: 1n })

const CHANGES = {
  deploy: (who) => who.contracts.deploy([artifact]),
  retire: (who) => who.contracts.retire('token-rules'),
  add: (who) => who.members.add(newcomer('initech')),
  remove: (who) => who.members.remove('member-6', { acceptLowerF: true }),
  setFaults: (who) => who.members.setFaults(0),
  setAddress: (who) => who.members.setAddress('member-1', ['/dns4/ledger.example.com/tcp/7400']),
  rotateNodeKey: (who) => who.members.rotateNodeKey('member-1', generateKey()),
  replaceBoard: (who) => who.members.replaceBoard('member-6', newcomer('')),
}

describe('four of six members, each by its own officers, are needed to', () => {
  test.each(Object.entries(CHANGES))('%s', async (_, change) => {
    const users = { 'erin@member-2': ['officer'], 'gone@member-5': ['officer'], 'hal@member-5': ['officer'] }
    const ledger = await start({ contracts: [token], policies: [rules], users })
    for (const who of ['alice', 'auditor', generateKey()]) await unauthorized(change(ledger.as(who)))
    await ledger.approve((await ledger.as('hal').users.revoke('gone@member-5')).id, 'officer-5')
    await unauthorized(change(ledger.as('gone')))

    const { id } = await change(ledger.as('officer-1'))
    await refusedAs(ledger.approve(id, 'alice'), 'UNKNOWN_PROPOSAL')
    await refusedAs(ledger.approve(id, 'auditor'), 'NOT_AN_APPROVER')
    await unauthorized(ledger.approve(id, 'gone'))
    await expect(ledger.as('officer-1').contract('_ledger').enact({ id })).rejects.toThrow('the proposal is pending')
    const { state, progress } = await ledger.approve(
      id,
      'officer-1',
      'officer-2',
      'officer-2',
      'officer-3',
      'officer-4',
    )
    expect([state, progress[0].approvedBy]).toEqual(['pending', ['member-1', 'member-3', 'member-4']])
    expect((await ledger.approve(id, 'erin')).state).toBe('enacted')
    await expect(pay(ledger)).resolves.toMatchObject({ result: 999n })
  })
})

describe('membership', () => {
  test("only a member's own officers move its node or change its key", async () => {
    const ledger = await start()
    await unauthorized(CHANGES.setAddress(ledger.as('officer-2')))
    await unauthorized(CHANGES.rotateNodeKey(ledger.as('officer-2')))
  })

  test("a removed member's users lose their standing, its name is spent, and old receipts verify", async () => {
    const ledger = await start({ contracts: [token] })
    const receipt = await pay(ledger)
    const { members } = ledger.as('officer-1')
    await ledger.approve((await members.remove('member-3')).id)
    await unauthorized(ledger.as('carol').whoami())
    expect(await members.list()).toMatchObject({ epoch: 1, f: 1, t: 1, quorum: 4 })
    await refusedAs(members.add(newcomer('member-3')), 'NAME_IN_USE')
    expect(verifyReceipt(await ledger.as('alice').proof(receipt.id), ledger.genesisHash).id).toBe(receipt.id)
  })

  test('each size has its default f and t, and neither falls unless the proposal says that it may', async () => {
    const ledger = await start({ members: 3 })
    const { members } = ledger.as('officer-1')
    const enact = async (decision) => {
      await ledger.approve((await decision).id)
      const { f, t, quorum } = await members.list()
      return [f, t, quorum]
    }
    await refusedAs(members.setFaults(1), 'TOO_MANY_FAULTS')
    await refusedAs(members.setFaults(0), 'NO_CHANGE')
    await refusedAs(members.remove('member-3'), 'LOWERS_F')
    expect(await enact(members.add(newcomer('initech')))).toEqual([1, 1, 3])
    await expect(members.remove('initech')).rejects.toMatchObject({ reason: 'LOWERS_F', data: { f: 0, previousF: 1 } })
    expect(await enact(members.remove('initech', { acceptLowerF: true }))).toEqual([0, 1, 2])
    expect(await enact(members.add(newcomer('umbrella'), { faults: 0 }))).toEqual([0, 1, 3])
  })

  test('an f that was voted for outlasts other changes, for as long as the size allows it', async () => {
    const ledger = await start({ members: 8 })
    const { members } = ledger.as('officer-1')
    await ledger.approve((await members.setFaults(2)).id)
    await ledger.approve((await CHANGES.setAddress(ledger.as('officer-1'))).id)
    await ledger.approve((await members.remove('member-8')).id)
    expect(await members.list()).toMatchObject({ epoch: 3, f: 2, t: 2, quorum: 5 })
    await expect(members.remove('member-7')).rejects.toMatchObject({ reason: 'LOWERS_F', data: { f: 1, previousF: 2 } })
  })

  test('two changes in one batch both hold', async () => {
    const ledger = await start({ members: 3 })
    const officer = ledger.as('officer-1')
    const { setAddress, remove } = officer.contract('_members')
    const addresses = ['/ip4/127.0.0.1/tcp/7401']
    const calls = [
      remove.prepare({ name: 'member-3', acceptLowerF: true }),
      setAddress.prepare({ name: 'member-1', addresses }),
    ]
    await ledger.approve((await officer.batch(calls).catch((error) => error)).proposalId)
    expect((await officer.members.list()).members).toMatchObject([{ addresses }, { name: 'member-2' }])
  })

  test('what could never work is refused before anyone is asked', async () => {
    const ledger = await start()
    const { members } = ledger.as('officer-1')
    await refusedAs(members.add({ ...newcomer('initech'), addresses: ['example.com'] }), 'INVALID_ADDRESS')
    await refusedAs(members.add({ ...newcomer('initech'), threshold: 2 }), 'THRESHOLD_UNMEETABLE')
    await refusedAs(members.add({ ...newcomer('initech'), key: ledger.as('alice').publicKey }), 'KEY_IN_USE')
    await refusedAs(members.remove('nobody'), 'UNKNOWN_MEMBER')
    await refusedAs((await start({ members: 1 })).as('officer').members.remove('member-1'), 'LAST_MEMBER')
  })

  test('no member can veto its own removal, but three can refuse it', async () => {
    const ledger = await start()
    const { id } = await CHANGES.remove(ledger.as('officer-1'))
    const states = []
    for (const who of ['officer-6', 'officer-5', 'officer-4'])
      states.push((await ledger.as(who).proposals.reject(id)).state)
    expect(states).toEqual(['pending', 'pending', 'rejected'])
  })
})

describe('code', () => {
  test('a policy that fails every call can be replaced or retired, and brought back', async () => {
    const broken = policy({ name: 'token-rules', governs: ['token'], require: () => null.boom, vote: () => undefined })
    const ledger = await start({ contracts: [token], policies: [broken] })
    await expect(pay(ledger)).rejects.toThrow('the require hook of token-rules failed')
    await ledger.approve((await CHANGES.retire(ledger.as('officer-1'))).id)
    await pay(ledger)
    expect(await ledger.upgrade(broken)).toMatchObject([{ name: 'token-rules' }])
    await expect(pay(ledger)).rejects.toThrow('failed')
    await ledger.upgrade(rules)
    await pay(ledger)
    expect(await ledger.upgrade(token, rules)).toEqual([])
  })

  test('no contract or policy can govern, pose as or call into the built-ins', async () => {
    const proxy = contract({
      name: 'proxy',
      methods: { run: method({}, (ctx) => ctx.call('_identity', 'setThreshold', { threshold: 1 })) },
    })
    const ledger = await start({ contracts: [proxy] })
    await refusedAs(ledger.as('officer').contract('proxy').run(), 'NOT_CALLABLE')
    await refusedAs(ledger.upgrade(policy({ name: 'coup', governs: ['_registry'], require() {} })), 'INVALID_CODE')
    await refusedAs(
      ledger.upgrade(policy({ name: '_governance', governs: ['_registry'], require() {} })),
      'RESERVED_NAME',
    )
  })

  test('a deployment lapses if other code takes its name first', async () => {
    const ledger = await start()
    const { id } = await CHANGES.deploy(ledger.as('officer-1'))
    await ledger.upgrade(contract({ name: 'token', queries: { other: query({}, () => 1) } }))
    await expect(ledger.approve(id, 'officer-2')).rejects.toMatchObject({
      reason: 'PROPOSAL_ENDED',
      data: { state: 'lapsed' },
    })
  })
})

test('the execution version moves by vote, and only to one that the nodes have', async () => {
  const ledger = await start({ contracts: [token] })
  const { contracts } = ledger.as('officer-1')
  await unauthorized(ledger.as('alice').contracts.upgradeExecution(3))
  await unauthorized(ledger.as('officer-1').contract('_registry').found({ version: 3 }))
  await refusedAs(contracts.upgradeExecution(2), 'NOT_AN_UPGRADE')
  const early = await ledger.approve((await contracts.upgradeExecution(3)).id)
  expect(early).toMatchObject({ state: 'rejected', reason: expect.stringContaining('upgrade it first') })

  EXECUTION_VERSIONS.push(3)
  const later = await ledger.approve((await contracts.upgradeExecution(3)).id).finally(() => EXECUTION_VERSIONS.pop())
  expect(later.state).toBe('enacted')
  await refusedAs(contracts.upgradeExecution(3), 'NOT_AN_UPGRADE')
})

test('no officer can spoil a proposal by enrolling its keys first', async () => {
  const ledger = await start()
  const joiner = newcomer('newco')
  const { id } = await ledger.as('officer-1').members.add(joiner)
  const spoiler = ledger.as('officer-6')
  await refusedAs(spoiler.users.add({ name: 'mallory', key: joiner.key.publicKey }), 'NO_CONSENT')
  await refusedAs(ledger.as('bob').users.rotate('bob@member-2', joiner.officers[0].key.publicKey), 'NO_CONSENT')
  expect((await ledger.approve(id)).state).toBe('enacted')
})
