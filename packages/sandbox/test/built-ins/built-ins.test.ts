import { execFileSync } from 'node:child_process'
import { expect, test } from '@jest/globals'
import { ABSENT_GLOBALS } from '../../src/engine/built-ins/absent.js'
import { createEngine } from '../../src/engine/index.js'
import { EVALUATOR } from '../probes.js'
import { NEWER, ONLY_IN_NODE, REFUSED, STRICTER, UNLIKE } from './exceptions.js'
import { SWEEP, SWEEPS, TRIALS } from './trials.js'

/** `console` gives no answers to compare, and has tests of its own. */
const SKIPPED = [...ABSENT_GLOBALS, 'console']
const SCRIPT = `const SKIPPED = ${JSON.stringify(SKIPPED)}; ${TRIALS}; ${SWEEP};`
const SWEEP_LENGTH = 300

/** A process of its own, for Node's real globals, and the sandbox's time zone. */
const node = JSON.parse(
  execFileSync(process.execPath, ['--input-type=module', '--no-warnings'], {
    input: `${SCRIPT}
      const tried = (name) => (SKIPPED.includes(name) ? [] : Array.from({ length: COUNT }, (_, n) => attempt(name, n)))
      process.on('unhandledRejection', () => {})
      const sweeps = ${JSON.stringify(SWEEPS)}.map((source) => Array.from({ length: ${SWEEP_LENGTH} }, (_, n) => sweep(source, n)))
      console.log(JSON.stringify({ trials: Object.fromEntries(names().map((name) => [name, tried(name)])), sweeps }))`,
    env: { TZ: 'UTC', LC_ALL: 'en_US.UTF-8' },
    maxBuffer: 2 ** 27,
  }).toString(),
)

const engine = await createEngine()
const program = engine.load(`'use strict'; { ${SCRIPT} __psephos.register((source) => String(eval(source))) }`)
const run = (source) => program.call(source, () => undefined)
const names = JSON.parse(run('JSON.stringify(names())').output)
const isNamedRefusal = ({ error }, name) => /sandbox|replicas/.test(error?.message) && error.message.includes(name)

test('each built-in agrees with Node in every trial, or ends the call with an error that names it', () => {
  const wrong = []
  const unproven = []
  for (const name of names.filter(
    (name) => !UNLIKE.test(name) && !name.startsWith('console') && !Object.keys(NEWER).includes(name),
  )) {
    const results = (node.trials[name] ?? []).map((expected, n) => ({
      n,
      expected,
      ...run(`attempt('${name.replace("'", "\\'")}', ${n})`),
    }))
    const last = /^RegExp\.(\$|input|last|left|right)/.test(name) ? 'RegExp.$1' : name.split('.').at(-1)
    const differing = results.filter(
      (result) =>
        result.output !== result.expected &&
        !isNamedRefusal(result, last) &&
        !(STRICTER.includes(name) && result.output?.startsWith('throws')) &&
        // A promise that is rejected, or has a callback due, ends the call as well.
        !(name.startsWith('Promise') && result.kind === 'threw'),
    )
    wrong.push(...differing.slice(0, 1).map((result) => ({ name, ...result })))
    const isCompared = results.some(({ output }) => output !== undefined && !output.startsWith('throws'))
    if (isCompared === REFUSED.test(name)) unproven.push(name)
  }
  expect(wrong).toEqual([])
  // A built-in that comes with a new QuickJS lands here, until it has a trial that works or is refused.
  expect(unproven).toEqual([])
})

test.each(Object.entries(NEWER))('%s, which Node 20 lacks, does as the standard says', (name, [source, expected]) => {
  expect(names).toContain(name)
  expect(run(source).output).toBe(expected)
})

test.each(SWEEPS.map((source, at) => [source.slice(0, 70), source, node.sweeps[at]]))('%s', (_, source, expected) => {
  const results = expected.map((expected, n) => ({ n, expected, ...run(`sweep(${JSON.stringify(source)}, ${n})`) }))
  expect(
    results.filter((result) => result.output !== result.expected && !isNamedRefusal(result, '')).slice(0, 3),
  ).toEqual([])
  expect(results.filter(({ output }) => output && !output.startsWith('throws')).length).toBeGreaterThan(40)
})

test("a power is within one bit of Node's, whose own versions differ by as much", () => {
  const powers = Array.from({ length: 500 }, (_, n) => [1 + n / 77, n / 9 - 20])
  const results = JSON.parse(
    run(`JSON.stringify(${JSON.stringify(powers)}.map(([a, b]) => [a ** b, Math.pow(a, b)]))`).output,
  )
  for (const [at, [a, b]] of powers.entries()) {
    expect(results[at][0]).toBe(results[at][1])
    expect(Math.abs(results[at][0] / a ** b - 1)).toBeLessThanOrEqual(Number.EPSILON)
  }
})

test('a power of two may be printed with one more digit than Node gives it, and reads as the same number', () => {
  const texts = run('Array.from({ length: 2098 }, (_, n) => 2 ** (n - 1074))').output.split(',')
  for (let n = 0, power = Number.MIN_VALUE; n < texts.length; n++, power *= 2) {
    expect(Number(texts[n])).toBe(power)
    if (power > 1e-7 && power < 1e26) expect(texts[n]).toBe(String(power))
  }
})

test('all that Node has and the sandbox lacks is accounted for', () => {
  const lacking = Object.keys(node.trials).filter((name) => !names.includes(name))
  expect(lacking.filter((name) => !ABSENT_GLOBALS.includes(name) && !ONLY_IN_NODE.test(name))).toEqual([])
})

const evaluator = engine.load(EVALUATOR)
const caught = (source) => evaluator.call(`try { ${source} } catch { 'caught' }`, () => undefined)

test('an absent global can be tested for, and any other use of it ends the call', () => {
  for (const name of ABSENT_GLOBALS) {
    expect(caught(`typeof ${name} + ('${name}' in globalThis)`).output).toBe('undefinedfalse')
    expect(caught(name).error.message).toContain(`${name} is not available in the sandbox`)
  }
  expect(caught('window').output).toBe('caught')
  expect(caught('globalThis.atob ??= () => 1; atob()').output).toBe('1')
})

test('a library may try for its platform as it loads, but not for an answer', () => {
  const load = (source) => () => engine.load(`try { ${source} } catch {} __psephos.register(String)`)
  expect(load('process.env')).not.toThrow()
  expect(load('new URL("https://a.example")')).toThrow('URL is not available')
})

test.each([
  ['(1234567.5).toLocaleString("de-DE")', 'toLocaleString'],
  ['[new Date(0)].toLocaleString()', 'toLocaleString'],
  ['"ä".localeCompare("z", "de")', 'localeCompare'],
  ['"a10".localeCompare("a9", undefined, { numeric: true })', 'localeCompare'],
  ['"I".toLocaleLowerCase("tr")', 'toLocaleLowerCase'],
  ['new Date("1/2/2020")', 'new Date'],
  ['new Date(["1/2/2020"])', 'new Date'],
  ['Date.now()', 'Date.now'],
  ['Math.random()', 'Math.random'],
  ['Math.sin(1e22)', 'Math.sin'],
  ['new TextDecoder("latin1")', 'TextDecoder'],
  ['1n << 2000000n', 'BigInt'],
  ['Math.max(...Array(70000))', 'arguments'],
  ['RegExp("(a)".repeat(300))', 'RegExp'],
])('%s cannot be caught', (source, name) => expect(isNamedRefusal(caught(source), name)).toBe(true))
