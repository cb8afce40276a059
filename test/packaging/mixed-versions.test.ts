import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { sharedHead, startCluster } from '../cluster/index.js'
import { nodeBinary } from './node-versions.js'
import { root } from './project.js'

let cluster
let probe

beforeAll(async () => {
  const binaries = [nodeBinary(20), nodeBinary(24)]
  cluster = await startCluster({ files: [`${root}test/packaging/probe-contract.ts`] })
  await Promise.all(cluster.nodes.map((node) => node.stop()))
  const zones = ['UTC', 'Asia/Kathmandu', 'America/St_Johns']
  const options = (index) => ({ execPath: binaries[index % 2], env: { TZ: zones[index % 3] } })
  await Promise.all(cluster.nodes.map((node, index) => node.start(options(index))))
  probe = (await cluster.connect('alice')).contract('probe')
}, 180_000)
afterAll(() => cluster?.close())

// A quorum needs replicas of both versions, and counts only votes for one digest.
test('three replicas on Node 20 and three on Node 24 agree on results, failures and blocks', async () => {
  const { result } = await probe.compute({ text: 'İß\0漢😀', bytes: Uint8Array.of(0, 255) })
  expect(result).toMatchObject({ day: 'Thu Jan 01 1970 00:00:00 GMT+0000', bytes: Uint8Array.of(255, 0) })

  for (const [how, reason] of [
    ['loop', 'OUT_OF_FUEL'],
    ['recurse', 'TOO_DEEP'],
    ['allocate', 'OUT_OF_MEMORY'],
    ['throw', 'EXCEPTION'],
  ]) {
    await expect(probe.misbehave({ how })).rejects.toMatchObject({ reason })
  }
  await sharedHead(cluster.nodes)
})
