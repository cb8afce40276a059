import { expect, test } from '@jest/globals'
import { createCatalog } from '@psephos/sandbox'
import { inPlainWords } from '../src/governance/plain-words.js'

const person = { name: 'ann', key: 'k', roles: ['clerk'] }
const args = {
  ...Object.fromEntries(['id', 'name', 'member', 'key', 'policy', 'genesisHash'].map((name) => [name, name])),
  ...{
    users: [person],
    officers: [person],
    roles: [],
    members: ['acme'],
    addresses: ['here'],
    codes: ['c'],
    version: 3,
    threshold: 2,
    faults: 1,
  },
}
const words = (contract, method, given, events = []) =>
  inPlainWords({ caller: 'bo@acme', calls: [{ contract, method, args: given }], preview: { events } })

test('every built-in method that a person can call is put in words', async () => {
  const forTheLedger = ['admit', 'reserveKey', 'found', 'park', 'due', 'conclude', 'expire', 'reportRefusal']
  const forNodes = ['announce', 'confirm']
  const { builtIns, programs } = await createCatalog()
  const methods = builtIns
    .map((artifact, at) => programs.load(`${at}`, artifact).manifest)
    .flatMap(({ name, methods }) => Object.keys(methods).map((method) => [name, method]))
    .filter(([, method]) => ![...forTheLedger, ...forNodes].includes(method))
  expect(methods.length).toBeGreaterThan(15)
  for (const [contract, method] of methods) {
    const { changes } = words(contract, method, args)
    expect([contract, method, changes.join(' ')]).toEqual([contract, method, expect.stringMatching(/^[A-Z].*\.$/)])
    expect(changes.join()).not.toContain('undefined')
  }
})

test('a lower f is warned of, even where the preview does not show it', () => {
  const removal = { name: 'initech', acceptLowerF: true }
  const event = { contract: '_members', name: 'MemberRemoved', data: { n: 10, f: 1, previousF: 2 } }
  expect(words('_members', 'remove', removal, [event]).warnings).toEqual([expect.stringContaining('from 2 to 1')])
  expect(words('_members', 'remove', removal).warnings).toEqual([expect.stringContaining('allowed to lower f')])
  expect(words('token', 'remove', removal, [{ ...event, contract: 'token' }])).toEqual({ changes: [], warnings: [] })
})

test('those who vote on a link are told which history of the other shard to confirm', () => {
  const said = (epoch) => {
    const data = { name: 'bonds', members: ['acme'], f: 0, t: 0, ...epoch }
    return JSON.stringify(words('_shards', 'link', args, [{ contract: '_shards', name: 'Linked', data }]))
  }
  expect(said({ epoch: 0 })).toContain('has never changed')
  expect(said({ epoch: 2, epochHeader: 'ab12' })).toContain('the epoch 2, with the header ab12')
})

test.each(['create', 'link'])(
  'those who vote on _shards.%s are told what it trusts, and what home can do',
  (method) => {
    const warned = (mayBeHome) => words('_shards', method, { ...args, name: 'bonds', mayBeHome }).warnings.join(' ')
    expect(warned(false)).toMatch(/trusts the members of bonds.*one part without the other.*can fork bonds/)
    expect(warned(true)).toMatch(/As home, bonds sees the quorum rules.*seal nothing.*fork this shard/)
  },
)
