/** Each page is brought to a case in which it could say something false. */
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals'
import { decodeEnvelope, encodeEnvelope } from '@psephos/core'
import { bundleArtifact } from '@psephos/sandbox'
import { proofCodec } from '@psephos/sdk/receipts/proof'
import { generateKey, verifyReceipt } from 'psephos'
import { launchChromium } from '../browser/chromium.js'
import { sharedHead, until } from '../cluster/index.js'
import { openTab } from './browser.js'
import { idOfFailure } from './ledger.js'
import { FILES, startSettlement } from './settlement.js'

const VERIFIED = 'Verified in this browser'
let cluster, browser, tab, tess, tom, officers, pay

beforeAll(async () => {
  ;[cluster, browser] = await Promise.all([startSettlement(6), launchChromium()])
  tab = await openTab(browser, cluster.nodes[0].http)
  const users = ['tess', 'tom', ...[1, 2, 3, 4].map((number) => `officer-${number}`)]
  ;[tess, tom, ...officers] = await Promise.all(users.map((user) => cluster.connect(user)))
  pay = (amount, to = 'bob@member-2', options = {}) => tess.contract('settlement').pay({ to, amount }, options)
})
afterEach(() => {
  cluster.nodes.forEach((node) => node.pid && node.signal('SIGCONT'))
  expect(tab.problems.splice(0)).toEqual([])
})
afterAll(() => Promise.all([browser?.close(), cluster?.close()]))

const park = (amount) => idOfFailure(pay(amount), 'NEEDS_APPROVAL')
const shown = async (id) => (await cluster.run('proposal', 'show', id)).stdout
const lacks = async (pattern) => expect(await tab.text()).not.toMatch(pattern)

async function call(to, ...options) {
  const args = JSON.stringify({ to, amount: '5' })
  const { stderr } = await cluster.run('call', 'settlement.pay', args, '--as', 'tess', ...options)
  return { stderr, id: /\b[0-9a-f]{64}\b/.exec(stderr)?.[0] }
}

async function enact({ id }) {
  for (const officer of officers.slice(1)) await officer.proposals.approve(id)
  await officers[0].proposals.wait(id)
}

test('a payment that was rejected or failed has an id in the shell, and lists no event as having happened', async () => {
  await tab.visit(`/tx/${(await call('mallory@member-1')).id}`, 'voted it down')
  const [refused, failing] = [await park(100_001n), await park(100_002n)]
  await tom.proposals.reject(refused)
  await tess.contract('settlement').close({ closed: true })
  await tab.visit(`/tx/${(await call('bob@member-2')).id}`, 'The call failed with CLOSED')
  await tom.proposals.approve(failing)
  for (const [id, state] of [
    [refused, 'rejected'],
    [failing, 'failed'],
  ]) {
    const standing = `None of this happened: the proposal ended as ${state}`
    await tab.visit(
      `/governance/${id}`,
      `Events that it would have emitted${standing}`,
      `What it would have changed${standing}`,
    )
    expect(await shown(id)).toContain(standing)
  }
  await tess.contract('settlement').close({ closed: false })
})

test('a repeat is linked to the first call', async () => {
  const { id } = await pay(9n, undefined, { idempotencyKey: 'invoice-1' })
  const submit = (amount) =>
    tess.contract('settlement').pay.submit({ to: 'bob@member-2', amount }, { idempotencyKey: 'invoice-1' })
  const repeat = await submit(9n)
  await repeat.wait()
  await tab.visit(`/tx/${repeat.id}`, `This is a repeat of ${id.slice(0, 8)}`, VERIFIED)
  await tab.hasState('repeat')
  await lacks(/voted it down|Rejected/)
  const other = await submit(10n)
  await idOfFailure(other.wait(), 'IDEMPOTENCY_MISMATCH')
  await tab.visit(`/tx/${other.id}`, `already been used by ${id.slice(0, 8)}`, 'for another call')
})

test('a proof from which parts were taken says only what is left', async () => {
  const { id } = await until('the votes include an objection', async () => {
    const receipt = await pay(1n, 'oscar@member-1')
    return receipt.dissent.length > 0 && receipt
  })
  const proof = await tess.proof(id, { sealed: true })
  function without(isKept, keepsBlock = true) {
    const whole = decodeEnvelope(proofCodec, proof.evidence)
    const { receipt, inclusion } = whole.evidence
    const certificate = { ...receipt.certificate, votes: receipt.certificate.votes.filter(isKept) }
    const evidence = {
      ...whole.evidence,
      receipt: { ...receipt, certificate },
      inclusion: keepsBlock ? inclusion : null,
    }
    return { ...proof, evidence: encodeEnvelope(proofCodec, { ...whole, evidence }) }
  }
  const drop = (file) =>
    tab.page
      .getByLabel('Proof file')
      .setInputFiles({ name: 'p.json', mimeType: 'text/plain', buffer: Buffer.from(JSON.stringify(file)) })

  await tab.visit('/verify', 'Drop a proof file')
  await drop(without(({ statement }) => statement.type === 'commit', false))
  await tab.shows(VERIFIED, 'At least 4 of 6 members approved', 'Not in this proofmember-2member-3', 'shows no block')
  await lacks(/before its block|No vote/)
  await drop(without(() => false))
  await tab.shows('Incomplete proof', '4 needed, 4 not in this proof', 'does not show who approved')
  await lacks(/Verified|0 of 6/)
  expect(() =>
    verifyReceipt(
      without(() => false, false),
      cluster.profile,
    ),
  ).toThrow('commit quorum of votes')
  await drop({ ...proof, version: 0 })
  await tab.shows('Verification failed', 'it is damaged')
  await drop({ ...proof, version: 3 })
  await tab.shows('a newer release')
})

test('an ended proposal keeps its count, and an open one says which vote has stopped counting', async () => {
  const tina = await cluster.connect('tina')
  const [enacted, open] = [await park(250_000n), await park(1_000_000n)]
  for (const id of [enacted, open]) await tina.proposals.approve(id)
  await tess.proposals.wait(enacted)
  await officers[0].users.rotate('tina@member-1', generateKey())
  await tab.visit(`/governance/${open}`, 'Approved, but does not count', 'has been replaced', '2 needed, 2 short')
  await officers[0].users.revoke('tina@member-1')
  await tab.shows('has been revoked')
  await tab.visit(`/governance/${enacted}`, '1 needed, met', 'As counted at')
  await lacks(/short|does not count/)
  expect(await Promise.all([enacted, open].map(shown))).toEqual([
    expect.stringContaining('Approved by 1 of the 1 needed'),
    expect.stringContaining('does not count: the user has been revoked'),
  ])
})

test('history names who asked for an approved payment, and an address past the end misleads no one', async () => {
  await sharedHead(cluster.nodes)
  await tab.visit('/state/settlement/totals/history?key="all"', 'tess@member-1as approved')
  await lacks('node@')
  const callers = new Set()
  for await (const { caller } of officers[0].history('settlement', 'totals', 'all')) callers.add(caller)
  expect([...callers]).toEqual(['tess@member-1'])
  await tab.visit('/transactions?from=99999.0', 'settlement.pay')
  await tab.visit('/transactions?from=0.0', 'None this far back')
  await tab.visit('/state/settlement/nothing/history?key="all"', 'No such table')
})

test('the node rebuilds an upgrade’s source, and its diff stays once it is enacted', async () => {
  const file = join(cluster.cwd, 'settlement.ts')
  const source = readFileSync(FILES[0], 'utf8').replace("name: 'settlement',", "name: 'settlement',\n  version: 2,")
  const build = (text) => (writeFileSync(file, text), bundleArtifact(file))
  const honest = await build(source)
  const forged = { ...(await build(source.replace('+ amount', '- amount'))), sources: honest.sources }
  const diff = async (id) => (await cluster.run('contract', 'diff', '--proposal', id)).stdout

  const { id } = await officers[0].contracts.deploy([forged])
  await tab.visit(`/governance/${id}`, 'Do not rely on these files', 'does not build to this code')
  await tab.isSound()
  expect(await diff(id)).toContain('does not build to this code')
  const proposal = await officers[0].contracts.deploy([honest])
  await enact(proposal)
  await tab.visit(
    `/governance/${proposal.id}`,
    'Deploy version 2 of the contract settlement, in place of version 1',
    'builds to this code',
  )
  await tab.hasState('enacted')
  expect(await tab.page.locator('.added, .removed').allTextContents()).toEqual(['  version: 2,'])
  expect(await diff(proposal.id)).toMatch(/source builds to this code[^]*^\+ +version: 2,/m)
})

test('a policy that was retired governs nothing', async () => {
  const file = join(cluster.cwd, 'idle.ts')
  const source = "policy({ name: 'idle', governs: ['settlement'], vote: () => approve() })"
  writeFileSync(file, `import { approve, policy } from 'psephos/contract'\nexport default ${source}`)
  await enact(await officers[0].contracts.deploy([await bundleArtifact(file)]))
  await tab.visit('/contracts/idle', 'Governssettlement')
  await enact(await officers[0].contracts.retire('idle'))
  await tab.shows('Governsnone')
})

test('where no key is asked for, a user can still sign in for their inbox', async () => {
  await park(300_000n)
  await tab.visit('/inbox', 'Sign in')
  await tab.page.getByLabel('Key file').setInputFiles(cluster.keyPath('tom'))
  await tab.press('Sign in')
  await tab.shows('Signed in as tom@member-1', '300000')
  await tab.press('Sign out')
  await tab.visit('/', 'Live transactions')
})

test('two objections and a frozen member are shown as that, on the page and in the shell', async () => {
  cluster.nodes[3].signal('SIGSTOP')
  const { id, wait } = await tess
    .contract('settlement')
    .pay.submit({ to: 'oscar@member-1', amount: 5n }, { timeoutMs: 8000 })
  const ended = wait().catch((error) => error)
  const inShell = call('oscar@member-1', '--timeout-ms', '8000')
  await tab.visit(`/tx/${id}`, VERIFIED, 'member-2, member-3 objected', 'on our block list')
  await lacks('no certificate yet')
  await tab.hasState('dropped')
  await tab.shows(VERIFIED, 'member-2, member-3 objected', /Attempt \d+/)
  expect(Object.keys((await ended).reasons)).toEqual(['member-2', 'member-3'])
  const { stderr } = await inShell
  expect(stderr).toMatch(/member-2: .*on our block list; member-3: /)
  expect(stderr).not.toContain('longer timeout')
  await tab.isSound()

  // How many attempts there were depends on the machine, so the node is made to say that it left some out.
  await tab.page.route('**/explorer/v1/transaction', async (route) =>
    route.fulfill({ json: { ...(await (await route.fetch()).json()), omittedAttempts: 30 } }),
  )
  await tab.page.reload()
  await tab.shows(/Pending.*30 more attempts.*Attempt 32/)
  await tab.page.unrouteAll({ behavior: 'wait' })
})

test('a dead node claims nothing, two down leave four up, and a node that missed a rejection asks its peers', async () => {
  const [fifth, sixth] = cluster.nodes.slice(4)
  const own = await openTab(browser, sixth.http)
  await own.shows('Up to date')
  await sixth.kill()
  await own.shows('Unknown: it does not answer')
  expect(await own.text()).not.toMatch(/of 6|Up to date|Voting/)
  const rejected = await idOfFailure(pay(5n, 'mallory@member-1'), 'POLICY_REJECTED')

  await fifth.kill()
  await tab.visit('/', '4 of 6 up and in reach, 5 needed', 'Up, waiting for others, this node')
  await lacks(/Not voting|Up to date/)

  await Promise.all([fifth.start(), sixth.start()])
  await own.visit(`/tx/${rejected}`, VERIFIED, 'has asked its peers', 'the payee is sanctioned', 'tess@member-1')
  await own.page.close()
})

test('a lower f and a removal are put in the shell’s words, and a removed member’s users are not active', async () => {
  const lowering = await officers[0].members.setFaults(0)
  const proposal = await officers[0].members.remove('member-6')
  for (const [{ id }, sentence] of [
    [lowering, 'This lowers f, the faulty members tolerated, from 1 to 0'],
    [proposal, 'Remove the member member-6'],
  ]) {
    await tab.visit(`/governance/${id}`, sentence)
    await lacks('No row of any table')
    expect(await shown(id)).toContain(sentence)
  }
  await enact(proposal)
  await tab.hasState('enacted')
  await tab.shows('4 needed, met')
  await tab.visit('/users/officer-6@member-6', 'member removed')
  await tab.visit('/members/member-6', 'officer-6@member-6', 'member removed')
  await lacks(/active/i)
  expect((await cluster.run('user', 'list', '--member', 'member-6')).stdout).toContain('(member removed)')
})
