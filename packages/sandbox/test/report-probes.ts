// Prints the result and fuel of every probe, for comparison between processes.
import { createEngine, createFuel } from '../src/engine/index.js'
import { EVALUATOR, PORTABLE, RUNAWAYS } from './probes.js'

const engine = await createEngine()
const program = engine.load(EVALUATOR)
const results = [...RUNAWAYS, ...PORTABLE].map(([source, expected]) => {
  let steps = 0
  const fuel = createFuel(expected === 'fuel' ? 2e6 : 6e7)
  const result = program.call(source, () => void steps++, fuel)
  return { source, steps, ...result }
})
console.log(JSON.stringify({ version: engine.version, results }))
