import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from '@jest/globals'
import { root, temporaryFolder } from '../cluster/command.js'
import { skippedUnless } from '../jest/needs.js'

const bench = (...args: string[]) =>
  spawnSync(process.execPath, ['--import', 'tsx', 'bench/main.ts', ...args], { cwd: root, encoding: 'utf8' })

skippedUnless(process.platform === 'linux', 'Linux').describe('the benchmark', () => {
  test('measures rows on a real cluster, in turns with a peer, and checks their invariants', () => {
    const peer = join(temporaryFolder(), 'peer')
    const line = 'tps=400.0 p50=40.0 p99=80.0 cpu_ms/tx/node=0.5 rss=90MB du/tx=300B'
    writeFileSync(peer, `#!/bin/sh\necho "${line}"\n`, { mode: 0o755 })

    const rows = ['16', 'stall-late', 'smallbank', 'counter']
    const { status, stdout, stderr } = bench(...rows, '--json', '--scale', '0.02', '--peer-command', peer)
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' })
    const { results } = JSON.parse(stdout)
    expect(results.map(({ row }) => row)).toEqual(rows)
    const [{ psephos, cometbft, advantage }] = results
    expect(psephos.perSecond.median).toBeGreaterThan(0)
    expect(cometbft.replicaCpuUs).toEqual({ median: 500, min: 500, max: 500 })
    expect(advantage.perSecond).toBeCloseTo(psephos.perSecond.median / 400)
    expect(advantage.p50Ms).toBeCloseTo(40 / psephos.p50Ms.median)
  }, 120_000)

  test('refuses a folder that is not a built checkout', () => {
    const refusal = { status: 1, stdout: '', stderr: expect.stringContaining('has no dist/cli.js') }
    expect(bench('1', '--beside', temporaryFolder())).toMatchObject(refusal)
  })

  test('refuses an unknown row before it starts anything', () => {
    expect(bench('1', 'peek')).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining('named peek') })
  })
})
