import { describe, expect, test } from '@jest/globals'
import fc from 'fast-check'
import { createEngine, createFuel, LoadError, SANDBOX_LIMITS } from '../src/engine/index.js'
import { EVALUATOR, PORTABLE, RUNAWAYS } from './probes.js'

const engine = await createEngine()
const evaluator = engine.load(EVALUATOR)
const relay = engine.load('const { host } = __psephos; __psephos.register((text) => host(7, text, text + "!") + "?")')
const run = (source, host = () => undefined, fuel = undefined) => evaluator.call(source, host, fuel)
const loadFailure = (code) => {
  try {
    engine.load(code)
  } catch (error) {
    if (error instanceof LoadError) return error.failure
    throw error
  }
}

describe('strings', () => {
  const crosses = (text) => {
    const { output } = relay.call(text, (op, a, b) => (op === 7 && a === text && b === `${text}!` ? a : 'changed'))
    return output === `${text}?`
  }

  test('any sequence of UTF-16 code units crosses both ways unchanged', () => {
    const unit = fc.oneof(fc.nat(255), fc.nat(0xffff)).map((code) => String.fromCharCode(code))
    fc.assert(fc.property(fc.string({ unit, maxLength: 2000, size: 'max' }), crosses), { seed: 1 })
    expect(['', '\0', 'a\0b', 'é', '漢字', '😀', '\ud800'].filter((text) => !crosses(text))).toEqual([])
  })

  test.each(['a', '漢'])('4 MiB of %s cross', (unit) => expect(crosses(unit.repeat(4 * 2 ** 20))).toBe(true))

  test('strings from the host work as keys, and are freed', () => {
    expect(run('({ é漢: 1, ab: 2 })[host(1)] + { ab: 2 }[host(2)]', (op) => ['', 'é漢', 'ab'][op]).output).toBe('3')
    const text = 'a'.repeat(1000)
    expect(run('for (let i = 0; i < 8e4; i++) host(1); 1', () => text).output).toBe('1')
  })
})

describe('bytes', () => {
  const program = engine.load(`const { toBase64Url, fromBase64Url } = __psephos
    __psephos.register((text) => toBase64Url(fromBase64Url(text).reverse().subarray(1)))`)
  const base64 = (bytes) => Buffer.from(bytes).toString('base64url')
  const call = (text) => program.call(text, () => undefined)

  test('convert to and from base64url, a megabyte within the budget', () => {
    const converts = (bytes) => call(base64(bytes)).output === base64(bytes.toReversed().subarray(1))
    fc.assert(fc.property(fc.uint8Array(), converts), { seed: 1 })
    expect(converts(Uint8Array.from({ length: 2 ** 20 }, (_, index) => index))).toBe(true)
  })

  test.each(['AQ==', 'AR', 'A', '+/8', 'A Q', 'ŁQ'])('%s is refused', (text) => {
    expect(call(text).error.message).toBe('expected base64url without padding')
  })

  test('a value that is no buffer is refused', () => expect(run('host(-1, {})').error.name).toBe('TypeError'))
})

describe('limits', () => {
  test.each(RUNAWAYS)('%s stops for %s, at the same point each time', (source, reason) => {
    const budget = () => createFuel(reason === 'fuel' ? 2e6 : 6e7)
    const before = run('[1, 2].map(String)')
    const result = run(source, () => 'unreachable', budget())
    expect(result).toMatchObject({ kind: 'stopped', reason })
    expect(run(source, () => 'unreachable', budget())).toEqual(result)
    expect(run('[1, 2].map(String)')).toEqual(before)
  })

  test('a call cut short at any point leaves nothing behind', () => {
    const source = 'JSON.stringify({ a: host(1, "x"), b: 10n ** 30n + "" })'
    const whole = run(source, (_, a) => a)
    for (let fuel = 0; fuel < whole.fuelUsed; fuel += 13) {
      expect(run(source, (_, a) => a, createFuel(fuel))).toEqual({ kind: 'stopped', reason: 'fuel', fuelUsed: fuel })
    }
    expect(run(source, (_, a) => a, createFuel(whole.fuelUsed))).toEqual(whole)
  })

  test('recursion 500 deep works, and the host can charge for its own work', () => {
    expect(run('const f = (n) => (n ? f(n - 1) + 1 : 0); f(500)').output).toBe('500')
    const fuel = createFuel()
    expect(run('host(1)', () => void fuel.charge(1e12), fuel)).toMatchObject({ kind: 'stopped', reason: 'fuel' })
  })

  test("an overflow of the host's own stack is thrown, and is never a result", () => {
    const source = 'const f = (n) => (n ? f(n - 1) + 1 : 0); f(500)'
    const expected = run(source)
    const results = []
    const descend = (depth) => {
      try {
        descend(depth + 1)
      } catch {
        // The stack ends here.
      }
      if (depth % 50 === 0 && results.length < 5) results.push(run(source))
    }
    descend(0)
    expect(results).toEqual(Array(5).fill(expected))
  })
})

describe('isolation', () => {
  test('no state survives a call', () => {
    const source = 'Object.prototype.count = ({}.count ?? 0) + 1'
    expect([run(source).output, run(source).output]).toEqual(['1', '1'])
  })

  test.each([
    ['Math.random()', 'ctx.id'],
    ['Date.now()', 'ctx.now'],
    ['new Date()', 'ctx.now'],
    ['Date()', 'ctx.now'],
    ['new (new Date(0).constructor)()', 'ctx.now'],
  ])('%s points to %s', (source, advice) => expect(run(source).error.message).toContain(advice))

  test.each(PORTABLE)('%s has one answer', (source, output) => expect(run(source).output).toBe(output))

  test('nothing of the host is in reach', () => {
    const names = ['process', 'require', 'fetch', 'setTimeout', 'performance', 'std', 'os', '__psephos']
    expect(run(`${JSON.stringify(names)}.filter((name) => name in globalThis)`).output).toBe('')
  })

  test.each([new Error('suspend'), new WebAssembly.RuntimeError('from the host'), 'text'])(
    'guest code cannot catch what the host throws (%#)',
    (thrown) => {
      const ops = []
      const host = (op) => {
        ops.push(op)
        throw thrown
      }
      let caught
      try {
        run('try { host(1) } catch { host(2) } finally { host(3) }', host)
      } catch (error) {
        caught = error
      }
      expect(caught).toBe(thrown)
      expect(ops).toEqual([1])
      expect(run('1 + 1').output).toBe('2')
    },
  )
})

describe('nested calls', () => {
  test('share one budget, and may enter the same program', () => {
    const fuel = createFuel()
    let inner
    const outer = run('const a = 1; host(1) + a', () => (inner = run('const a = 2; a', undefined, fuel)).output, fuel)
    expect(outer).toEqual({ kind: 'returned', output: '21', fuelUsed: fuel.used })
    expect(outer.fuelUsed).toBe(run('const a = 1; host(1) + a', () => '2').fuelUsed + inner.fuelUsed)
  })

  test('stop at the nesting limit', () => {
    const host = () => {
      const result = run('host(1) + "."', host)
      return result.output ?? result.reason
    }
    expect(host()).toBe(`depth${'.'.repeat(SANDBOX_LIMITS.nestedCalls + 1)}`)
  })

  test('share one stack', () => {
    const dive = 'const f = (n) => (n ? f(n - 1) : host(1)); f(500)'
    expect(run(dive, () => run(dive).reason).output).toBe('depth')
  })
})

describe('loading', () => {
  test.each([
    ['for (;;);', { kind: 'stopped', reason: 'fuel' }],
    ['globalThis.big = new ArrayBuffer(2e7); __psephos.register(String)', { kind: 'stopped', reason: 'memory' }],
    ['const = 1', { error: { name: 'SyntaxError' } }],
    ['1', { error: { message: 'the code registered no entry function' } }],
    ['__psephos.host(1)', { error: { message: 'the ledger cannot be reached while code is loading' } }],
  ])('%s fails', (code, failure) => expect(loadFailure(code)).toMatchObject(failure))

  test('another engine, with another history, gives the same result and fuel', async () => {
    const other = await createEngine()
    const source = 'new Map([[{}, 1]]).size + JSON.stringify(Object.keys(globalThis))'
    expect(other.load(EVALUATOR).call(source, () => undefined)).toEqual(run(source))
    expect(other.version).toBe(engine.version)
  })
})
