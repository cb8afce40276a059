import { readFileSync } from 'node:fs'
import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { createEngine, createFuel, SANDBOX_LIMITS } from '../src/engine/index.js'
import { Machine, NO_HOST } from '../src/engine/machine.js'
import { POOL_LIMITS } from '../src/engine/pool.js'
import { EVALUATOR, PORTABLE, RUNAWAYS, TRADER } from './probes.js'

const module = new WebAssembly.Module(readFileSync(new URL('../src/engine/quickjs.wasm', import.meta.url)))
const allowance = (host, fuel = 3e6) => ({ host, fuel: createFuel(fuel), stackBytes: 100_000, isStrict: true })
const loader = new Machine(module)
const booted = loader.boot(true)
const table = (rows) => `globalThis.rows = Array.from({ length: ${rows} }, (_, n) => ({ n, text: 'row ' + n }))
  globalThis.bytes = new Uint8Array(5000).fill(7);`
const snapshots = [table(10) + EVALUATOR, table(3000) + EVALUATOR, table(100) + TRADER].map((code) =>
  loader.load(booted, code, allowance(NO_HOST, 3e7)),
)

/** All that a call can address, the stack and the marks included. */
const contents = (machine) => machine.interpreter.bytes.subarray(0, SANDBOX_LIMITS.memoryBytes)
const pristine = snapshots.map(({ image }) => {
  const machine = new Machine(module)
  machine.memory.restore(image)
  return contents(machine)
})

const size = fc.oneof(fc.nat(300), fc.nat(5000))
const step = fc.oneof(
  fc.constantFrom(...PORTABLE.map(([source]) => source)),
  fc.constantFrom(...RUNAWAYS.map(([source]) => source)),
  fc.constantFrom(
    'for (const row of rows) row.n += 0.5',
    'rows.reverse().length = 3',
    'delete globalThis.rows; Object.prototype.x = Array.prototype.map = 1',
    'Promise.resolve().then(String)',
    'Promise.reject(1)',
    'null.x',
    'new URL()',
    'new Date(5e11).toString()',
    'host(2)',
    'host(3)',
    'host(-7, "done")',
    'new Uint8Array(12e6).fill(1)',
    'for (let i = 0; i < 5000; i++) { const a = {}; a.a = a }',
  ),
  size.map((at) => `new DataView(bytes.buffer).setFloat64(${at % 4990}, -1.1)`),
  fc.tuple(size, size).map(([at, end]) => `bytes.fill(1, ${at}, ${end}); bytes.copyWithin(${end}, 0, ${at})`),
  size.map((length) => `globalThis.kept = host(1, 'a'.repeat(${length}))`),
  size.map((length) => `globalThis.kept = new TextEncoder().encode('漢'.repeat(${length}))`),
  size.map((bits) => `trade({ big: 2n ** ${bits % 3000}n, list: rows.slice(0, ${bits}), bytes, half: 0.5 })`),
)
const call = fc.record({
  // Mostly the same program as before, which is when marks are relied on.
  program: fc.option(fc.nat(2), { freq: 2, nil: undefined }),
  source: fc.array(step, { minLength: 1, maxLength: 3 }).map((steps) => steps.map((one) => `{ ${one} }`).join(';')),
  fuel: fc.oneof(fc.nat(40_000), fc.constant(1e6), fc.constant(1e6)),
})

test('whatever a call did and however it ended, a restore leaves the memory as a new machine has it', () => {
  const [machine, inner] = [new Machine(module), new Machine(module)]
  const suspension = new Error('suspended')
  const host = (op, a) => {
    if (op === 2) throw suspension
    return op === 3 ? inner.call(snapshots[0], 'rows.pop().text', allowance(host)).output : a
  }
  const endings = new Set()
  let current = 0
  const restores = ({ program = current, source, fuel }) => {
    const snapshot = snapshots[(current = program)]
    try {
      const result = machine.call(
        snapshot,
        program === 2 ? `0${JSON.stringify(source)}` : source,
        allowance(host, fuel),
      )
      endings.add(result.reason ?? result.kind)
    } catch (error) {
      if (error !== suspension) throw error
      endings.add('suspended')
    }
    machine.memory.restore(snapshot.image)
    return contents(machine).equals(pristine[program])
  }
  fc.assert(fc.property(call, restores), { seed: 1, numRuns: 200, endOnFailure: true })
  expect([...endings].sort()).toEqual(['depth', 'fuel', 'memory', 'returned', 'suspended', 'threw'])
})

test('a busy program keeps a machine, within a bound on memory, and its results and fuel do not show it', async () => {
  const engine = await createEngine()
  const programs = [3e6, 7e6, 7e6, 7e6, 7e6, ...Array(20).fill(10)].map((size) =>
    engine.load(`globalThis.bytes = new Uint8Array(${size}); ${EVALUATOR}`),
  )
  const run = (program) => program.call('++bytes[bytes.length - 1]', NO_HOST)
  const first = programs.map(run)
  for (const [at, program] of programs.entries()) {
    for (let count = 0; count < 40; count++) expect(run(program)).toEqual(first[at])
    expect(engine.pool.sizeBytes).toBeLessThanOrEqual(POOL_LIMITS.sizeBytes)
  }
  expect(programs.map(run)).toEqual(first)
  expect(engine.pool.idle.length).toBeGreaterThan(2)
  expect(engine.pool.idle.length).toBeLessThanOrEqual(POOL_LIMITS.machines)
})
