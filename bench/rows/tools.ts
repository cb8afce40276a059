import { execFile, spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import type { Figures, LoneRow, Settings } from '../harness/bench.js'
import { adopt, end, scratchFolder } from '../harness/children.js'
import { CLI, contractFile, psephos, TEST_KIT } from '../harness/product.js'
import { cpuUs, residentMb } from '../harness/usage.js'
import { mean, median } from '../report/statistics.js'

const run = promisify(execFile)
const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url))
const TOKEN = ['token', 'token-rules'].map((name) => here(`../../examples/token/${name}.ts`))

async function dev({ scale }: Settings): Promise<Figures> {
  const cwd = scratchFolder()
  const startMs = performance.now()
  const child = adopt(
    spawn(process.execPath, [CLI, 'dev', ...TOKEN, '--json'], { cwd, stdio: ['ignore', 'pipe', 'inherit'] }),
  )
  const { value: line = '{}' } = await createInterface(child.stdout)[Symbol.asyncIterator]().next()
  const readyMs = performance.now() - startMs
  const pids = (JSON.parse(line) as { nodes?: { pid: number }[] }).nodes?.map(({ pid }) => pid)
  if (!pids) throw new Error(`psephos dev did not start: ${line}`)

  const balance = ['query', 'token.balance', '{"account":"bob@member-2"}']
  const { tookMs: firstQueryMs } = await psephos(cwd, ...balance)

  await sleep(3000 * scale)
  const idleMs = 8000 * scale
  const beforeUs = mean(pids.map(cpuUs))
  await sleep(idleMs)
  const idleCpuPercent = (mean(pids.map(cpuUs)) - beforeUs) / (10 * idleMs)
  const idleResidentMb = Math.max(...pids.map(residentMb))

  async function shellMs(...args: string[]): Promise<number> {
    const timesMs: number[] = []
    while (timesMs.length < 5 * scale) timesMs.push((await psephos(cwd, ...args)).tookMs)
    return median(timesMs)
  }
  const callMs = await shellMs('call', 'token.mint', '{"to":"bob@member-2","amount":"5"}', '--as', 'officer-1')
  const queryMs = await shellMs(...balance)
  await end(child, 'SIGTERM')
  return { readyMs, idleResidentMb, idleCpuPercent, callMs, queryMs, firstQueryMs }
}

async function testKit({ scale }: Settings): Promise<Figures> {
  const args = [
    TEST_KIT.href,
    contractFile('transfers'),
    contractFile('transfers-policy'),
    String(Math.ceil(3000 * scale)),
  ]
  return JSON.parse((await run(process.execPath, [here('../harness/test-kit.js'), ...args])).stdout)
}

export const TOOL_ROWS: LoneRow[] = [
  {
    name: 'dev',
    about: 'psephos dev: time to ready, an idle replica, and a call and a query from the shell',
    measure: dev,
  },
  { name: 'test-ledger', about: 'testLedger: time to start, and calls one after another', measure: testKit },
]
