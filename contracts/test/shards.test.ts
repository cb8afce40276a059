import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, jest, test } from '@jest/globals'
import {
  Batch,
  Committee,
  consentStatement,
  decodeValue,
  DEFAULT_TIMING,
  encodeValue,
  hash,
  hashGenesis,
  hashHeader,
  hashHex,
  keyOf,
  keyPairFromSeed,
  toBytes,
  toText,
} from '@psephos/core'
import { Replica } from '@psephos/protocol'
import { decodeOrigin, encodeOrigin, originIn, shardsIn } from '@psephos/protocol/shards'
import { createExecutor, MemoryState } from '@psephos/sandbox'
import { proposeLink, uploadOrigin } from '@psephos/sdk/governance'
import { buildGenesis } from '../../packages/node/src/ceremony/founding.js'
import { deriveShard, ShardFounder } from '../../packages/node/src/ceremony/shard-founder.js'
import { oldReleaseOf } from '../../packages/node/src/upgrade/old-genesis.js'
import { unpack } from '../../test/fixtures/releases.js'
import { refusedAs, start, unauthorized } from './consortium.js'

const pairFor = (label) => keyPairFromSeed(toBytes(hashHex(label), 'hex'))
const keyFor = (label) => keyOf(pairFor(label))
const at = (port) => [`/ip4/127.0.0.1/tcp/${port}`]

/** A shard that no one runs. */
const originOf = (name, { key = keyFor(name), addresses = at(7400), timing = DEFAULT_TIMING } = {}) => ({
  genesis: { format: 1, name, timeMs: 0, timing, members: [{ name: 'zed', key, addresses }], state: hashHex('') },
  changes: [],
})

function sealedChange(genesis, signer, nextMembers) {
  const network = hashGenesis(genesis)
  const header = { height: 1, previous: network, epoch: 0, throughUs: 1, size: 1, root: hash(''), nextMembers }
  const batch = new Batch(network, keyOf(signer), 0)
  const seal = [batch.add({ type: 'seal', height: 1, head: hashHeader(header), throughUs: 1 })]
  batch.finish(signer.sign(batch.close()))
  return { header, seal }
}

describe('a link', () => {
  const link = (ledger, name, origin, mayBeHome = false) =>
    proposeLink(ledger.as('officer-1'), { name, origin, mayBeHome })
  const list = (ledger, options) => ledger.as('alice', options).contract('_shards').list()

  test('is made, ended and made again by a quorum, and every user can see it', async () => {
    const ledger = await start({ members: 3 })
    const origin = originOf('partner')
    const record = { name: 'partner', genesisHash: hashGenesis(origin.genesis), origin: encodeOrigin(origin) }
    await unauthorized(proposeLink(ledger.as('alice'), { name: 'partner', origin, mayBeHome: false }))
    const { id } = await link(ledger, 'partner', origin)
    expect(await list(ledger)).toEqual({ name: 'main', links: [] })
    await ledger.approve(id)
    expect((await list(ledger, { session: { expiresIn: '1h', contracts: ['token'] } })).links).toEqual([
      { ...record, isLinked: true, mayBeHome: false },
    ])

    const shards = ledger.as('officer-1').contract('_shards')
    await ledger.approve((await shards.unlink({ name: 'partner' }).catch((error) => error)).proposalId)
    expect((await list(ledger)).links).toEqual([{ ...record, isLinked: false, mayBeHome: false }])
    await refusedAs(shards.unlink({ name: 'partner' }), 'UNKNOWN_SHARD')
    await refusedAs(link(ledger, 'partner', originOf('impostor')), 'NAME_IN_USE')
    await refusedAs(link(ledger, 'alias', origin), 'ALREADY_NAMED')
    await ledger.approve((await link(ledger, 'partner', origin, true)).id)
    expect((await list(ledger)).links).toEqual([{ ...record, isLinked: true, mayBeHome: true }])

    await refusedAs(link(ledger, 'twin', originOf('twin', { key: keyFor('partner') })), 'KEY_IN_USE')
    await refusedAs(ledger.as('officer-1').members.rotateNodeKey('member-1', pairFor('partner')), 'KEY_IN_USE')
  })

  test('that is renewed with a later origin, and nothing else, moves running replicas on to its epoch', async () => {
    const starts = jest.spyOn(Replica.prototype, 'start')
    const ledger = await start({ members: 3 })
    const replicas = [...starts.mock.contexts]
    starts.mockRestore()
    async function epochsAfterLinking(origin) {
      await ledger.approve((await link(ledger, 'partner', origin)).id)
      const linkedUs = (ledger.clock.now() + 1) * 1000
      while (replicas.some((replica) => replica.status().sealedUs < linkedUs)) {
        await ledger.clock.advance(100)
        await list(ledger)
      }
      return replicas.map((replica) => replica.status().shards[0].epoch)
    }
    const { genesis } = originOf('partner')
    const moved = sealedChange(genesis, pairFor('partner'), [
      { name: 'zed', key: keyFor('moved'), addresses: at(7401) },
    ])
    expect(await epochsAfterLinking({ genesis, changes: [] })).toEqual([0, 0, 0])
    expect(await epochsAfterLinking({ genesis, changes: [moved] })).toEqual([1, 1, 1])
  })

  test('is refused, before anyone is asked, if it could not work', async () => {
    const ledger = await start({ members: 1 })
    const officer = ledger.as('officer-1')
    for (const name of ['', 'Bonds', 'a/b', '1st']) await refusedAs(link(ledger, name, originOf('x')), 'INVALID_NAME')
    await refusedAs(link(ledger, 'main', originOf('x')), 'NAME_IN_USE')
    await refusedAs(link(ledger, 'x', officer.origin), 'OWN_SHARD')
    await refusedAs(link(ledger, 'x', originOf('x', { key: officer.committee.members[0].key })), 'KEY_IN_USE')
    await refusedAs(link(ledger, 'x', originOf('x', { addresses: ['nowhere'] })), 'INVALID_ADDRESS')
    const slow = originOf('x', { timing: { ...DEFAULT_TIMING, graceMs: 900 } })
    await expect(link(ledger, 'x', slow)).rejects.toThrow('graceMs is 900 there and 750 here')

    const shards = officer.contract('_shards')
    await refusedAs(shards.upload({ origin: encodeOrigin(slow), own: encodeOrigin(slow) }), 'INVALID_ORIGIN')
    for (const origin of ['', '{}', '[1,[],[]]', encodeOrigin(originOf('x')).padEnd(9000)])
      await refusedAs(shards.upload({ origin, own: encodeOrigin(officer.origin) }), 'INVALID_ORIGIN')
    const origin = await uploadOrigin(officer, originOf('x'))
    await refusedAs(shards.link({ name: 'x', genesisHash: hashHex(''), origin, mayBeHome: false }), 'INVALID_ORIGIN')
    expect((await list(ledger)).links).toEqual([])
  })

  test("takes only the changes of membership that the other shard's members sealed, and never forgets one", async () => {
    const ledger = await start({ members: 1 })
    const { genesis } = originOf('x')
    /** Its sole member hands over to a new key. */
    function changedTo(next, signer = 'x') {
      return { genesis, changes: [sealedChange(genesis, pairFor(signer), originOf(next).genesis.members)] }
    }
    await refusedAs(link(ledger, 'x', changedTo('thief', 'thief')), 'INVALID_ORIGIN')
    const heir = changedTo('heir')
    const epochHeader = hashHeader(heir.changes[0].header)
    expect((await link(ledger, 'x', heir)).result).toMatchObject({ epoch: 1, epochHeader, members: ['zed'] })
    await refusedAs(link(ledger, 'x', changedTo('rival')), 'INVALID_ORIGIN')
    await link(ledger, 'x', { genesis, changes: [] })
    expect(decodeOrigin((await list(ledger)).links[0].origin).changes).toHaveLength(1)
  })
})

function firstRelease() {
  const dir = unpack('release-0.1.0.tar.gz')
  const { state } = JSON.parse(readFileSync(join(dir, 'ledger.jsonl'), 'utf8').split('\n')[0])
  rmSync(dir, { recursive: true })
  return oldReleaseOf(state)
}

/** Four members' state in memory, where a test can act as their nodes. */
async function openParent({ isOld = false } = {}) {
  const members = ['a', 'b', 'c', 'd'].map((name, index) => ({
    name,
    key: keyFor(`node@${name}`),
    addresses: at(7400 + index),
    users: ['officer', 'trader', 'clerk'].map((role) => ({
      name: role,
      key: keyFor(`${role}@${name}`),
      roles: [role],
    })),
  }))
  const { genesis, state: rows } = await buildGenesis({
    name: 'parent',
    members,
    artifacts: [],
    release: isOld ? firstRelease() : undefined,
  })
  const [network, state] = [hashGenesis(genesis), new MemoryState(rows)]
  const committee = new Committee(0, genesis.members, genesis.faults)
  const executor = await createExecutor({ member: 'a' })
  let count = 0

  function run(kind, user, target, args) {
    const [contract, method] = target.split('.')
    const calls = [{ contract, method, args: encodeValue(args) }]
    const request = { id: hashHex(`${count++}`), caller: keyFor(user), calls, timeMs: 1e12, committee, network }
    const ended = executor[kind](request, executor.identify(request.caller, state, committee), state)
    const outcome = ended.outcome ?? ended
    state.commit()
    if (outcome.type === 'failed') throw new Error(outcome.reason)
    return outcome.proposalId ?? decodeValue(outcome.results[0])
  }
  const call = (...given) => run('execute', ...given)
  const plan = () => run('query', 'node@a', '_shards.plan', { name: 'bonds' })
  const own = encodeOrigin({ genesis, changes: [] })
  const upload = (member, origin) => call(`node@${member}`, '_shards.upload', { origin, own })
  return {
    genesis,
    network,
    state,
    call,
    plan,
    /** Proposes as a's officer, and has it enacted if these members' approvals are enough. */
    vote(method, args, approvers) {
      const id = call('officer@a', `_shards.${method}`, args)
      const states = [...approvers].map((member) => call(`officer@${member}`, '_proposals.approve', { id }))
      if (states.at(-1) === 'approved') call('node@a', '_ledger.enact', { id })
      return states.at(-1)
    },
    announce(member, port, label = `bonds ${member}`, parent = own) {
      const statement = toBytes(consentStatement({ genesisHash: network }, `node@${member}`), 'utf8')
      const node = { key: keyFor(label), consent: toText(pairFor(label).sign(statement), 'base64url') }
      const args = { name: 'bonds', ...node, addresses: at(port), parent: upload(member, parent) }
      call(`node@${member}`, '_shards.announce', args)
    },
    confirm(member, { genesis }, basis = plan().digest) {
      const origin = upload(member, encodeOrigin({ genesis, changes: [] }))
      call(`node@${member}`, '_shards.confirm', { name: 'bonds', basis, origin })
    },
  }
}

test('a shard is linked to 256 others at most, and unlinking makes no room', async () => {
  const { genesis, call, vote } = await openParent()
  const own = encodeOrigin({ genesis, changes: [] })
  function link(name) {
    const other = originOf(name)
    const origin = call('officer@a', '_shards.upload', { origin: encodeOrigin(other), own })
    return vote('link', { name, genesisHash: hashGenesis(other.genesis), origin, mayBeHome: false }, 'bc')
  }
  for (let at = 0; at < 256; at++) link(`s${at}`)
  vote('unlink', { name: 's0' }, 'bc')
  expect(() => link('bonds')).toThrow('TOO_MANY_SHARDS')
  expect(link('s0')).toBe('approved')
})

describe('a new shard', () => {
  const bonds = { name: 'bonds', members: ['d', 'a'], users: ['trader@d'] }

  test('needs a quorum and each of its members, and only they can join it', async () => {
    const { vote, plan, announce } = await openParent()
    expect(() => vote('create', { ...bonds, members: ['a', 'e'] }, '')).toThrow('UNKNOWN_MEMBER')
    expect(() => vote('create', { ...bonds, users: ['trader@b'] }, '')).toThrow('UNKNOWN_USER')
    expect(() => vote('create', { ...bonds, faults: 1 }, '')).toThrow('TOO_MANY_FAULTS')
    expect([vote('create', bonds, 'bc'), vote('create', bonds, 'd')]).toEqual(['pending', 'pending'])
    expect(() => announce('a', 7500)).toThrow('UNKNOWN_SHARD')

    expect(vote('create', bonds, 'bd')).toBe('approved')
    expect(() => announce('b', 7500)).toThrow('NOT_A_FOUNDER')
    expect(() => announce('a', 7401)).toThrow('INVALID_ADDRESS')
    for (const used of ['node@a', 'clerk@b']) expect(() => announce('a', 7500, used)).toThrow('KEY_IN_USE')
    expect(() => announce('a', 7500, undefined, encodeOrigin(originOf('x')))).toThrow('STALE_PLAN')
    announce('a', 7500)
    announce('a', 7501)
    expect(() => announce('d', 7502, 'bonds a')).toThrow('KEY_IN_USE')
    expect(plan().members).toEqual([
      { name: 'a', node: { key: keyFor('bonds a'), addresses: at(7501) } },
      { name: 'd' },
    ])

    vote('unlink', { name: 'bonds' }, 'bc')
    expect(plan()).toBeUndefined()
  })

  test('is refused while 256 others wait to be founded, unless it replaces one', async () => {
    const { vote } = await openParent()
    const create = (name) => vote('create', { ...bonds, name }, 'bd')
    for (let at = 0; at < 256; at++) create(`s${at}`)
    expect(() => create('bonds')).toThrow('TOO_MANY_SHARDS')
    expect(create('s0')).toBe('approved')
    vote('unlink', { name: 's1' }, 'bc')
    expect(create('bonds')).toBe('approved')
  })

  test('is not derived from a history of its parent that a founder knows to be false', async () => {
    const { genesis, vote, plan, announce } = await openParent()
    vote('create', bonds, 'bd')
    announce('a', 7500)
    announce('d', 7501)
    const [real, forged] = ['heir', 'thief'].map((next) => ({
      genesis,
      changes: [sealedChange(genesis, pairFor('node@a'), originOf(next).genesis.members)],
    }))
    const parent = {
      origin: real,
      contract: () => ({ plan: () => ({ ...plan(), parentOrigin: encodeOrigin(forged) }) }),
    }
    const founder = new ShardFounder(parent, 'a', 'bonds')
    await expect(founder.advance(pairFor('bonds a'), at(7500))).rejects.toThrow('false history')
  })

  test('can be founded by a network of 0.1.0, whose genesis states no faults', async () => {
    const { genesis, network, state, call, vote, plan, announce, confirm } = await openParent({ isOld: true })
    expect([genesis.format, genesis.faults]).toEqual([1, undefined])
    call('node@a', '_ledger.upgrade', {})
    expect(vote('create', bonds, 'bd')).toBe('approved')
    announce('a', 7500)
    announce('d', 7501)
    const derived = await deriveShard(plan())
    for (const member of 'ad') confirm(member, derived)
    expect(shardsIn(state).links).toMatchObject([{ name: 'bonds', network: hashGenesis(derived.genesis) }])
    expect(decodeOrigin(originIn(new MemoryState(derived.state), network)).genesis).toEqual(genesis)
  })

  test('is linked only once all of its members have derived one genesis, from people as they then stand', async () => {
    const { network, state, call, vote, plan, announce, confirm } = await openParent()
    vote('create', { ...bonds, users: ['trader@a', 'trader@d'] }, 'bd')
    announce('a', 7500)
    announce('d', 7501)
    const [stale, { digest }] = [await deriveShard(plan()), plan()]
    confirm('a', stale)
    call('officer@d', '_identity.revoke', { id: 'trader@d' })
    expect(() => confirm('d', stale, digest)).toThrow('STALE_PLAN')
    expect(plan().members.map(({ confirmed }) => confirmed)).toEqual([undefined, undefined])
    confirm('d', stale)
    expect(shardsIn(state).links).toEqual([])

    const derived = await deriveShard(plan())
    const { members } = derived.genesis
    expect(() => confirm('d', { genesis: { ...derived.genesis, members: members.slice(1) } })).toThrow('INVALID_ORIGIN')
    confirm('a', derived)
    confirm('d', { genesis: { ...derived.genesis, state: hashHex('with an officer of its own at a') } })
    expect(shardsIn(state).links).toEqual([])
    confirm('d', derived)
    const link = { isLinked: true, name: 'bonds', network: hashGenesis(derived.genesis), mayBeHome: false }
    expect(shardsIn(state).links).toEqual([link])
    expect(() => announce('a', 7502)).toThrow('ALREADY_FOUNDED')

    const child = new MemoryState(derived.state)
    expect(shardsIn(child)).toMatchObject({ name: 'bonds', links: [{ name: 'main', network, mayBeHome: true }] })
    const users = child.rows((key) => key.startsWith('_identity/users/')).map(([, row]) => decodeValue(row))
    expect(users.map(({ id, key }) => key === keyFor(id) && id)).toEqual(['officer@a', 'officer@d', 'trader@a'])
    call('officer@a', '_identity.revoke', { id: 'trader@a' })
    expect((await deriveShard(plan())).genesis).toEqual(derived.genesis)
  })
})
