import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from '@jest/globals'
import { connect, loadKey, loadProfile, verifyReceipt } from 'psephos'
import { choosePorts, ClusterNode, psephos, psephosJson, sharedHead } from '../cluster/index.js'
import { CEREMONIES, factsIn, RELEASES, unpack } from '../fixtures/releases.js'

test.each(RELEASES)('the ledger in %s opens, goes on, and executes again to the same digests', async (release) => {
  const cwd = unpack(release)
  const json = (...args: string[]) => psephosJson(args, { cwd })
  const { head, paidId, proof } = factsIn(cwd)
  const node = new ClusterNode({ member: 'member-1', dir: join(cwd, 'node'), http: '' })
  let ledger
  try {
    const address = `/ip4/127.0.0.1/tcp/${await choosePorts(1)}`
    const dial = JSON.stringify({ 'member-1': [address] })
    await node.start({ env: { PSEPHOS_LISTEN: address, PSEPHOS_DIAL: dial, PSEPHOS_HTTP_PORT: '0' } })
    expect((await node.status()).epoch).toBe(1)
    const profile = await loadProfile(join(node.dir, 'profile.json'))
    const members = [{ ...profile.members[0], addresses: [address] }]
    ledger = await connect({ profile: { ...profile, members }, signer: await loadKey(join(cwd, 'alice.key')) })
    const coin = ledger.contract('token')
    const payment = { to: 'officer-1@member-1', amount: 5n }
    expect((await coin.transfer(payment, { idempotencyKey: 'invoice-1' })).id).toBe(paidId)
    expect((await coin.transfer(payment)).result).toBe(2n ** 256n - 10n)
    expect(await ledger.contract('store').read({ key: '引用😀\0' })).toBe('awkward')
    expect(verifyReceipt(proof, profile.genesisHash).id).toBe(paidId)

    const newHead = await sharedHead([node])
    await node.stop()
    await json('audit', 'export', 'now.jsonl', '--dir', 'node')
    expect(await json('audit', 'verify', 'ledger.jsonl', 'now.jsonl')).toMatchObject({
      executed: true,
      head: newHead,
    })
    expect((await json('audit', 'verify', 'ledger.jsonl')).head).toBe(head)
    expect((await json('node', 'restore', 'node.backup', '--dir', 'node')).rows).toBeGreaterThan(0)
  } finally {
    await Promise.all([ledger?.close(), node.kill()])
    rmSync(cwd, { recursive: true })
  }
})

test.each(CEREMONIES)('the genesis in %s verifies, and sets a node up', async (archive) => {
  const cwd = unpack(archive)
  const signed = ['genesis.json', 'acme.signature.json', 'globex.signature.json']
  try {
    const [verified, setUp] = await Promise.all([
      psephosJson(['genesis', 'verify', ...signed], { cwd }),
      psephosJson(['node', 'init', ...signed, '--dir', 'acme'], { cwd }),
    ])
    expect(verified).toMatchObject({ signed: true, genesisHash: setUp.genesisHash })
  } finally {
    rmSync(cwd, { recursive: true })
  }
})

test("a genesis of 0.1.0 is not signed anew, and a member's file of 0.1.0 founds no network", async () => {
  const cwd = unpack('ceremony-0.1.0.tar.br')
  try {
    const [again, rebuilt] = await Promise.all([
      psephos(['genesis', 'sign', 'genesis.json', '--dir', 'globex', '--out', 'again.json'], { cwd }),
      psephos(['genesis', 'build', '--name', 'next', '--out', 'next.json', 'acme.member.json'], { cwd }),
    ])
    expect(again.stderr).toContain('built by another release')
    expect(rebuilt.stderr).toContain('psephos key request <key file> ann@acme --node-key')
  } finally {
    rmSync(cwd, { recursive: true })
  }
})
