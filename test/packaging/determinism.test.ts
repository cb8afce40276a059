import { execFileSync } from 'node:child_process'
import { expect, test } from '@jest/globals'
import { nodeBinary } from './node-versions.js'
import { root } from './project.js'

function report(major, flags = [], env = {}) {
  const args = [...flags, '--import', 'tsx', 'packages/sandbox/test/report-probes.ts']
  return JSON.parse(execFileSync(nodeBinary(major), args, { cwd: root, env: { ...process.env, ...env } }).toString())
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
