import { execFileSync } from 'node:child_process'
import { tmpdir } from 'node:os'
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { sharedHead, startCluster } from '../cluster/index.js'
import { root } from './project.js'

/** The path of a Node.js binary of that major version: this one, or one that npx fetches. */
function nodeBinary(major) {
  if (process.versions.node.startsWith(`${major}.`)) return process.execPath
  const args = ['--yes', '--prefer-offline', `node@${major}`, '--print', 'process.execPath']
  const env = { ...process.env, npm_config_local_prefix: undefined }
  return execFileSync('npx', args, { cwd: tmpdir(), env, encoding: 'utf8' }).trim()
}

const NODE = { 20: nodeBinary(20), 24: nodeBinary(24) }

function report(major, flags = [], env = {}) {
  const args = [...flags, '--import', 'tsx', 'packages/sandbox/test/report-probes.ts']
  return JSON.parse(execFileSync(NODE[major], args, { cwd: root, env: { ...process.env, ...env } }).toString())
}

const expected = report(20)

// 600 KiB leaves room, within Node's own stack, for the replica's frames and for loading a script on top of a call.
test.each([
  [20, '--liftoff-only', 'Asia/Kathmandu'],
  [20, '--no-liftoff', 'UTC'],
  [24, '--liftoff-only', 'UTC'],
  [24, '--no-liftoff', 'America/St_Johns'],
])('Node %d with %s, a small stack and the timezone %s agrees on results and fuel', (major, compiler, TZ) => {
  expect(expected.results.length).toBeGreaterThan(20)
  expect(report(major, [compiler, '--stack-size=600'], { TZ })).toEqual(expected)
})

describe('on one network', () => {
  let cluster
  let probe

  beforeAll(async () => {
    const binaries = Object.values(NODE)
    cluster = await startCluster({ files: [`${root}test/packaging/probe-contract.ts`] })
    await Promise.all(cluster.nodes.map((node) => node.stop()))
    const zones = ['UTC', 'Asia/Kathmandu', 'America/St_Johns']
    const options = (index) => ({ execPath: binaries[index % 2], env: { TZ: zones[index % 3] } })
    await Promise.all(cluster.nodes.map((node, index) => node.start(options(index))))
    probe = (await cluster.connect('alice')).contract('probe')
  })
  afterAll(() => cluster?.close())

  // A quorum needs replicas of both versions, and counts only votes for one digest.
  test('three replicas on Node 20 and three on Node 24 agree on results, failures and blocks', async () => {
    const { result } = await probe.compute({ text: 'İß\0漢😀', bytes: Uint8Array.of(0, 255) })
    expect(result).toMatchObject({
      day: 'Thu Jan 01 1970 00:00:00 GMT+0000 (Coordinated Universal Time)',
      bytes: Uint8Array.of(255, 0),
    })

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
})
