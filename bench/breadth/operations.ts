/** Runs on Node.js and, bundled, in a browser. So it is handed the SDK, and uses nothing of either runtime. */
import type { ConnectOptions, Ledger } from 'psephos'
import type shelf from '../contracts/shelf.js'
import type { Figures } from '../harness/bench.js'
import { Stopwatch } from './stopwatch.js'

type Sdk = Pick<typeof import('psephos'), 'connect' | 'verifyReceipt'>

/** Each size has a row of its own on the shelf. */
const SIZES = [
  { label: '', key: 0, text: 'a short note' },
  { label: '100Kb', key: 1, text: 'a long note. '.repeat(7692) },
  { label: '1Mb', key: 2, text: 'a long note. '.repeat(76_920) },
] as const

async function countOf(items: AsyncIterable<unknown>): Promise<number> {
  const all = []
  for await (const item of items) all.push(item)
  if (all.length === 0) throw new Error('a stream was empty')
  return all.length
}

async function timeCalls(watch: Stopwatch, ledger: Ledger): Promise<void> {
  const { put, fill, refuse, page } = ledger.contract<typeof shelf>('shelf')
  const note = (key: number) => ({ key: 10 + key, text: 'a short note' })
  const batchOf = (length: number) => ledger.batch(Array.from({ length }, (_, key) => put.prepare(note(key))))
  const putRows = (count: number): Promise<void> =>
    ledger.transaction(async (tx) => {
      const { rows } = tx.tables<typeof shelf>('shelf')
      const first = (await rows.get(0))!
      for (let key = 0; key < count; key++) rows.put(key, first + 1)
    })
  const repeated = { idempotencyKey: String(Math.random()) }
  await put(note(0), repeated)
  await watch.each({
    call1000Writes: () => fill({ count: 1000 }),
    query1000Rows: () => page(),
    failingCall: () => refuse().catch((error) => error.reason === 'REFUSED' || Promise.reject(error)),
    repeatedCall: () => put(note(0), repeated),
    statusByKey: () => ledger.status(repeated),
    submitAndWait: async () => (await put.submit(note(0))).wait(),
    batch2: () => batchOf(2),
    batch1000: () => batchOf(1000),
    transaction: () => putRows(1),
    transaction1000Writes: () => putRows(1000),
  })
}

async function timeValues(watch: Stopwatch, ledger: Ledger, sdk: Sdk): Promise<void> {
  const { put, get } = ledger.contract<typeof shelf>('shelf')
  const to = [(await ledger.whoami()).id]
  for (const { label, key, text } of SIZES) {
    const { id } = await watch.time(`call${label}`, () => put({ key, text }))
    if ((await watch.time(`query${label}`, () => get({ key }))) !== text) throw new Error('a value came back changed')
    await watch.time(`simulate${label}`, () => put.simulate({ key, text }))
    await watch.time(`status${label}`, () => ledger.status(id))
    const proof = await watch.time(`proof${label}`, () => ledger.proof(id))
    await watch.time(`verifyReceipt${label}`, () => sdk.verifyReceipt(proof, ledger.genesisHash))
    const secret = await watch.time(`encrypt${label}`, () => ledger.encrypt(text, { to }))
    await watch.time(`decrypt${label}`, () => ledger.decrypt(secret))
  }
}

/** Of what the calls before it wrote, from the block `from` on. */
async function timePast(watch: Stopwatch, ledger: Ledger, from: number): Promise<void> {
  const { put, get } = ledger.contract<typeof shelf>('shelf')
  const { id } = await put({ key: 0, text: 'the last note' })
  const until = await watch.once('height', () => ledger.height())
  await watch.each({
    sealedProof: () => ledger.proof(id, { sealed: true }),
    queryAt: () => get({ key: 0 }, { at: from }),
    block: () => ledger.block(until),
    history: () => ledger.history('shelf', 'texts', 0, { from, until }),
    history100Kb: () => ledger.history('shelf', 'texts', 1, { from, until }),
  })
  await watch.once('allEvents', () => countOf(ledger.events({ contract: 'shelf', from, until })))
  await watch.once('allChanges', () => countOf(ledger.changes({ contract: 'shelf', table: 'rows', from, until })))
}

/** The signer must be an overseer's, and no other ledger of this process may be open by the same route. */
export async function timeOperations(sdk: Sdk, options: ConnectOptions, from: number, runs: number): Promise<Figures> {
  const watch = new Stopwatch(runs)
  await watch.time('connectAndClose', async () => (await sdk.connect(options)).close())
  const ledger = await sdk.connect(options)
  await watch.each({
    whoami: () => ledger.whoami(),
    manifest: () => ledger.manifest('shelf'),
    usersList: () => ledger.users.list(),
    membersList: () => ledger.members.list(),
    contractsList: () => ledger.contracts.list(),
    proposalsList: () => ledger.proposals.list(),
  })
  await timeCalls(watch, ledger)
  await timeValues(watch, ledger, sdk)
  await timePast(watch, ledger, from)
  await ledger.close()
  return watch.figures
}
