import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { glitchingClock } from '../cluster/clock.js'
import { sharedHead, startCluster, until } from '../cluster/index.js'
import { TALLY } from './support.js'

const HOUR_MS = 3_600_000
let cluster, nodes, tally

beforeAll(async () => {
  cluster = await startCluster({ files: [TALLY] })
  nodes = cluster.nodes
  tally = (await cluster.connect('alice')).contract('tally')
})
afterAll(() => cluster.close())

async function expectCommitOnTime(on = tally) {
  const { time } = (await on.increment({ key: 'clock' })).certificate
  expect(Math.abs(time - Date.now())).toBeLessThan(HOUR_MS / 10)
}

const skewed = async () =>
  (await Promise.all(nodes.map((node) => node.status()))).map((status) => status?.conditions.includes('CLOCK_SKEW'))
const isSafeToStop = async (node) =>
  (await cluster.run('node', 'status', '--safe-to-stop', '--dir', node.dir)).code === 0

test('four clocks an hour ahead stop no write, even as one of those nodes restarts', async () => {
  const glitched = nodes.slice(0, 4)
  await Promise.all(glitched.map((node) => node.stop()))
  await Promise.all(glitched.map((node) => node.start({ env: glitchingClock(HOUR_MS) })))
  for (const { pid } of glitched) process.kill(pid, 'SIGUSR2')
  await until('just those four say so', async () => `${await skewed()}` === 'true,true,true,true,false,false')
  await expectCommitOnTime()
  await nodes[0].stop()
  await nodes[0].start({ clockOffsetMs: HOUR_MS })
  await expectCommitOnTime((await cluster.connect('bob', { gateway: nodes[0].http })).contract('tally'))

  for (const { pid } of glitched.slice(1)) process.kill(pid, 'SIGUSR2')
  await until('one clock is still wrong', async () => `${await skewed()}` === 'true,false,false,false,false,false')
  await expectCommitOnTime()
  await sharedHead(nodes)
}, 90_000)

test('a member with a slow clock still votes, so it is safe to stop another', async () => {
  await nodes[0].stop()
  await nodes[0].start({ clockOffsetMs: -HOUR_MS })
  await until('it is safe', () => isSafeToStop(nodes[5]))
  await nodes[5].stop()
  await expectCommitOnTime()
  await until('it is not safe to stop a second', async () => !(await isSafeToStop(nodes[4])))
}, 90_000)
