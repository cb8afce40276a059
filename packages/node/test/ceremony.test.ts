import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from '@jest/globals'
import { consentStatement, hashGenesis, keyOf, memberStatement, toBytes, toText } from '@psephos/core'
import { writeJsonFile } from '@psephos/sdk/files'
import { generateKey } from '@psephos/sdk/keys'
import * as node from '../src/index.js'

const dir = await mkdtemp(join(tmpdir(), 'psephos-'))
afterAll(() => rm(dir, { recursive: true }))

const newPath = () => join(dir, crypto.randomUUID())
const officer = (name) => ({ name, key: keyOf(generateKey()) })
const keys = [generateKey(), generateKey()]
const sign = (key, statement) => toText(key.sign(toBytes(statement, 'utf8')), 'base64url')
function annOf(name, nodeKey) {
  const key = generateKey()
  return {
    name: 'ann',
    key: keyOf(key),
    consent: sign(key, consentStatement({ nodeKey: keyOf(nodeKey) }, `ann@${name}`)),
  }
}
const member = (name, key, change = {}) =>
  node.signMember(
    { name, addresses: [`/dns/${name}.example/tcp/1`], officers: [annOf(name, key)], threshold: 1, ...change },
    key,
  )
const founders = [member('acme', keys[0]), member('globex', keys[1])]
const plan = { name: 'trade', artifacts: [], timeMs: 1 }
const founding = await node.found(plan, founders)

async function reread(file) {
  const path = newPath()
  await node.writeGenesisFile(path, file)
  return node.readFounding(path)
}

test('the order of the member files makes no difference, and the genesis can be built again from its file', async () => {
  const { genesis } = await reread(await node.found(plan, founders.toReversed()))
  expect(hashGenesis(genesis)).toBe(hashGenesis(founding.genesis))
})

test('the faults and the timing that were chosen are built again, and must be such as a network can run by', async () => {
  const timing = node.timingOf({ takeoverMs: 500, windowMs: 1000 })
  expect(timing).toEqual({ windowMs: 1000, graceMs: 1500, aheadMs: 1000, takeoverMs: 500, idleMs: 2000 })
  expect(node.timingOf({})).toEqual(founding.genesis.timing)
  const four = [...founders, member('initech', generateKey()), member('umbrella', generateKey())]
  expect((await reread(await node.found({ ...plan, timing, f: 0 }, four))).genesis).toMatchObject({
    timing,
    faults: { f: 0, t: 1 },
  })
  await expect(node.found({ ...plan, f: 2 }, four)).rejects.toThrow('f can be at most 1 with 4 members')
  await expect(reread(await node.found({ ...plan, timing: { ...timing, graceMs: 0 } }, founders))).rejects.toThrow(
    'grace period',
  )
  expect(() => node.timingOf({ idleMs: 300 })).toThrow('a multiple of the window')
})

test('a builder cannot hide a user in the state', async () => {
  const members = founders.map((one) => ({
    ...one,
    users: [...one.officers, officer('hidden')].map(({ name, key }) => ({ name, key, roles: ['officer'] })),
  }))
  await expect(reread({ ...founding, ...(await node.buildGenesis({ ...plan, members })) })).rejects.toThrow(
    'was altered',
  )
  await expect(reread({ ...founding, state: founding.state.slice(1) })).rejects.toThrow('does not match its hash')
})

test("a builder cannot change a member's officers", async () => {
  const changed = [{ ...founders[0], officers: [officer('ann')] }, founders[1]]
  await expect(reread(await node.found(plan, changed))).rejects.toThrow('was changed after acme signed it')
})

test.each([
  ['a bare key', officer('ann')],
  ["another member's officer", founders[1].officers[0]],
  ['an officer of a namesake with another node key', annOf('acme', generateKey())],
])('a founder cannot list %s', async (_, listed) => {
  const message = "nothing shows that the holder of ann@acme's key agreed"
  expect(() => member('acme', keys[0], { officers: [listed] })).toThrow(message)
  const unsigned = { ...founders[0], officers: [listed] }
  const forged = { ...unsigned, signature: sign(keys[0], memberStatement(unsigned)) }
  await expect(reread(await node.found(plan, [forged]))).rejects.toThrow(message)
})

test('a signature counts only for its own member and genesis', async () => {
  const check = async (...signatures) => {
    const paths = signatures.map(newPath)
    await Promise.all(paths.map((path, index) => writeJsonFile(path, signatures[index])))
    return node.checkSignatures(founding.genesis, paths)
  }
  const [acme, globex] = keys.map((key) => node.signGenesis(founding.genesis, key))
  await expect(check(acme, globex)).resolves.toBeUndefined()
  await expect(check(acme, acme)).rejects.toThrow('give the signatures of globex')
  await expect(check(acme, { ...acme, member: 'globex' })).rejects.toThrow('not signed by a founder named globex')
  const other = node.signGenesis({ ...founding.genesis, timeMs: 2 }, keys[1])
  await expect(check(acme, other)).rejects.toThrow('signs another genesis')
  await expect(check(acme, { ...other, genesisHash: acme.genesisHash })).rejects.toThrow('not signed by')
})

test.each([
  ['name: expected up to 40 lower-case', { name: 'Acme Ltd' }],
  ['the threshold is above', { threshold: 2 }],
  ['a name and a key of their own', { officers: [officer('ann'), officer('ann')] }],
  ['officers.0.key: expected a public key', { officers: [{ name: 'ann', key: '0'.repeat(64) }] }],
  ['addresses.0: expected an address', { addresses: ['https://acme.example'] }],
])('a member file is refused: %s', (message, change) => {
  expect(() => member('acme', keys[0], change)).toThrow(message)
})

test('two founders cannot share a key', async () => {
  await expect(node.found(plan, [founders[0], member('globex', keys[0])])).rejects.toThrow('both have the key')
})
