import assert from 'node:assert/strict'
import { API_PATH } from '../../packages/node/src/explorer/shared/api.js'
import type shelf from '../contracts/shelf.js'
import type { Bench, Figures } from '../harness/bench.js'
import { Stopwatch } from './stopwatch.js'

/** Each path that a node serves. The gateway's are timed with the SDK's operations. */
export async function timeHttp(bench: Bench): Promise<Figures> {
  const { cluster } = bench
  const { put, fill } = cluster.auditor.contract<typeof shelf>('shelf')
  const small = await put({ key: 3, text: 'a short note' })
  const long = await put({ key: 4, text: 'x'.repeat(100_000) })
  const wide = await fill({ count: 1000 })
  const height = await cluster.settle()
  const { code } = (await cluster.auditor.contracts.list()).find(({ name }) => name === 'shelf')!
  const questions: Record<string, [read: string, question?: object]> = {
    network: ['network'],
    status: ['status'],
    overview: ['overview'],
    transaction: ['transaction', { id: small.id }],
    transaction100Kb: ['transaction', { id: long.id }],
    transaction1000Writes: ['transaction', { id: wide.id }],
    transactions: ['transactions'],
    transactionsOfIdleUser: ['transactions', { caller: 'officer@member-3' }],
    rejections: ['rejections'],
    blocks: ['blocks'],
    block: ['block', { height: String(height) }],
    contracts: ['contracts'],
    sources: ['sources', { code }],
    table: ['table', { contract: 'shelf', table: 'texts' }],
    key: ['key', { contract: 'shelf', table: 'rows', key: '0' }],
    votes: ['votes'],
    search: ['search', { text: 'user' }],
    query: ['query', { contract: 'shelf', method: 'page', args: '{}' }],
  }
  const { http } = await cluster.replicas[0]!.status()
  const watch = new Stopwatch(bench.scaled(3))
  const time = (name: string, path: string, request?: RequestInit): Promise<void> =>
    watch.time(name, async () => {
      const response = await fetch(http + path, request)
      assert.equal(response.status, 200, (await response.text()).slice(0, 200))
    })
  for (const name of ['healthz', 'readyz', 'metrics']) await time(name, `/${name}`)
  await time('openapi', '/openapi.json')
  await time('index', '/')
  for (const [name, [read, question = {}]] of Object.entries(questions)) {
    const headers = { 'content-type': 'application/json' }
    await time(name, `${API_PATH}/${read}`, { method: 'POST', headers, body: JSON.stringify(question) })
  }
  return watch.figures
}
