import { existsSync, readFileSync } from 'node:fs'
import { expect, test } from '@jest/globals'
import { until } from '../cluster/index.js'
import { useExample } from './example.js'

const example = useExample('settlement')

test('a repeated order settles once, and a large one only once a second treasurer approves', () => {
  const { stdout } = example.running
  expect(stdout).toContain('Settled once. Reserves: 995000')
  expect(stdout).toContain('Parked. Reserves: 995000')
  expect(stdout).toContain('Dave approved. Reserves: 745000')
})

test("the voter and the payee's bank each stop a payment, and the match stays in the node's log", async () => {
  const { stdout } = example.running
  expect(stdout).toMatch(/sanctions list\.\n.*screening failed/)
  expect(stdout).toMatch(/she pays Bob\.\n.*member-2.*the counterparty does not consent/)
  expect(stdout).toContain('Closing reserves: 745000')
  expect(stdout).not.toContain('is listed')
  const logs = () => [1, 2, 3, 4, 5, 6].map((n) => readFileSync(`${example.dir}/member-${n}/node.log`, 'utf8')).join()
  await until('a node has logged the match', () => logs().includes('carol@member-3 is listed'))
})

test('only a treasurer pays, and never approves their own payment', async () => {
  const [alice, bob] = [await example.connect('alice'), await example.connect('bob')]
  const payment = { to: 'officer-3@member-3', amount: 200_000n, reference: 'INV-5' }
  await expect(bob.contract('settlement').pay(payment)).rejects.toMatchObject({ code: 'UNAUTHORIZED' })

  const parked = await alice
    .contract('settlement')
    .pay(payment)
    .catch((error) => error)
  expect(parked.code).toBe('NEEDS_APPROVAL')
  await expect(alice.proposals.approve(parked.proposalId)).rejects.toMatchObject({ name: 'PsephosError' })
  expect((await alice.proposals.get(parked.proposalId)).state).toBe('pending')
})

test('Ctrl-C ends the network and deletes it', async () => {
  expect(await example.running.stop('SIGINT')).toBe(0)
  expect(existsSync(example.dir)).toBe(false)
})
