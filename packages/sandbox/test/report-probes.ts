// Prints the result and fuel of every probe, for comparison between processes.
import { createEngine, createFuel } from '../src/engine/index.js'
import { EVALUATOR, PORTABLE, RUNAWAYS } from './probes.js'

const engine = await createEngine()
const program = engine.load(EVALUATOR)
const results = [...RUNAWAYS, ...PORTABLE].map(([source, expected]) => {
  const fuel = createFuel(expected === 'fuel' ? 2e6 : 6e7)
  return { source, ...program.call(source, () => undefined, fuel) }
})
console.log(JSON.stringify({ version: engine.version, results }))
