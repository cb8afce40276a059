import { readFileSync } from 'node:fs'
import { expect, test } from '@jest/globals'

import { createFuel, SANDBOX_LIMITS } from '../src/engine/index.js'
import { Machine } from '../src/engine/machine.js'
import { EVALUATOR, PORTABLE, RUNAWAYS } from './probes.js'

const machine = new Machine(
  new WebAssembly.Module(readFileSync(new URL('../src/engine/quickjs.wasm', import.meta.url))),
)

test('no call writes below the static variables, which an image leaves out', () => {
  const allow = (fuel) => ({ host: () => undefined, fuel: createFuel(fuel), stackBytes: SANDBOX_LIMITS.stackBytes })
  const { bytes, variablesStart } = machine.interpreter
  const constants = Buffer.from(bytes.subarray(0, variablesStart))
  const snapshot = machine.load(machine.boot(), EVALUATOR, allow(SANDBOX_LIMITS.fuel))
  for (const [source] of [...PORTABLE, ...RUNAWAYS]) {
    machine.call(snapshot, source, allow(500_000))
    expect([source, bytes.subarray(0, variablesStart).equals(constants)]).toEqual([source, true])
  }
})
