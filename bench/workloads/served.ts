import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFile } from 'node:fs/promises'
import { Agent, request } from 'node:http'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import type { Receipt } from 'psephos'
import type { Bench, Figures, Workload } from '../harness/bench.js'
import { adopt, end, scratchFolder } from '../harness/children.js'
import { Load } from '../harness/load.js'
import { CLI, sdk } from '../harness/product.js'
import { SETTLE_MS } from '../harness/replica.js'
import { cpuUs } from '../harness/usage.js'
import { governedTransfers, type Payer } from './transfers.js'

/** A process that has just started must warm its own JIT, as the usual row's has. */
const WARM_UP = { requests: 20_000, longestMs: 18_000 }

function payerAt(url: string, token: string, agent: Agent): Payer {
  const { hostname, port, pathname: path } = new URL(url)
  const options = { hostname, port, path, agent, method: 'POST', headers: { authorization: `Bearer ${token}` } }
  return {
    transfer: (args) =>
      new Promise<Receipt>((resolve, reject) => {
        const sent = request(options, (response) => {
          let text = ''
          response.setEncoding('utf8').on('data', (chunk: string) => (text += chunk))
          response.on('end', () => {
            const answer = JSON.parse(text)
            if (response.statusCode === 200) resolve(answer.receipt)
            else reject(Object.assign(new Error(answer.detail), answer))
          })
        })
        sent.on('error', reject).end(JSON.stringify({ ...args, amount: `${args.amount}` }))
      }),
  }
}

/** The usual transfers, from this process over HTTP, to one `psephos serve` that holds every user's key. */
export async function served(bench: Bench): Promise<Workload & { measure(outstanding: number): Promise<Figures> }> {
  const transfers = await bench.use(governedTransfers)
  const { profile, users: keys } = bench.cluster.founded
  const dir = scratchFolder()
  await writeFile(join(dir, 'profile.json'), JSON.stringify(profile))
  await Promise.all(keys.map((key, user) => sdk.saveKey(join(dir, `${user}.key`), key)))
  const args = ['serve', '--json', '--profile=profile.json', `--timeout-ms=${SETTLE_MS}`]
  args.push(...keys.map((_, user) => `--key=${user}.key`))
  const server = adopt(spawn(process.execPath, [CLI, ...args], { cwd: dir, stdio: ['ignore', 'pipe', 'inherit'] }))
  const [line] = await once(createInterface(server.stdout), 'line')
  const { url, users } = JSON.parse(line) as { url: string; users: { token: string }[] }
  const agent = new Agent({ keepAlive: true })
  const route = `${url}/v1/contracts/${transfers.contract}/transfer`
  const step = transfers.transfersBy(users.map(({ token }) => payerAt(route, token, agent)))
  let isCold = true
  return {
    async measure(outstanding) {
      const load = new Load(outstanding, step)
      if (isCold) await load.reach(bench.scaled(WARM_UP.requests), performance.now() + bench.scaled(WARM_UP.longestMs))
      isCold = false
      await load.stop()
      let count = 0
      const beforeUs = cpuUs(server.pid!)
      const figures = await bench.closedLoop(outstanding, (lane) => (count++, step(lane)))
      return { ...figures, serverCpuUs: (cpuUs(server.pid!) - beforeUs) / count }
    },
    close: () => (agent.destroy(), end(server)),
  }
}
