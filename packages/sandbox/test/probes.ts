import { Form } from '@psephos/contract/calls'

/** Evaluates its input, with the host function as a global. */
export const EVALUATOR = 'globalThis.host = __psephos.host; __psephos.register((source) => String((0, eval)(source)))'

/** The same for a script that trades in values. `trade` gives the host a value, and gets one. */
export const TRADER = `globalThis.host = __psephos.host
globalThis.trade = (value) => host(${1 + Form.a + Form.answer}, value)
__psephos.register((_, source) => String((0, eval)(source)), {
  print: (value) => (value?.toJSON, '"by the guest"'),
  refuse(answer) { throw answer },
})`

/** Code that never ends by itself, and the limit that stops it. */
export const RUNAWAYS = [
  ['for (;;) try { for (;;); } catch {}', 'fuel'],
  ['try { for (;;); } finally { host(1) }', 'fuel'],
  ['/^(a+)+$/.test("a".repeat(40) + "!")', 'fuel'],
  ['Array.prototype.indexOf.call({ length: 2 ** 40 }, 1)', 'fuel'],
  ['const s = "a".repeat(1e6); for (;;) s.slice(1)', 'fuel'],
  ['for (;;) 3n ** 200000n', 'fuel'],
  ['const f = (n) => n && f(n - 1) + f(n - 1); f(99)', 'fuel'],
  ['throw { toString() { for (;;); } }', 'fuel'],
  ['const a = []; for (;;) try { a.push(new ArrayBuffer(1e5)) } catch {}', 'memory'],
  ['new Uint8Array(2 ** 30)', 'memory'],
  ['let s = "a".repeat(1000); for (let i = 0; i < 19; i++) s += s; host(1, s)', 'memory'],
  ['const f = () => { try { f() } catch { f() } }; f()', 'depth'],
  ['const f = () => [1].map(f); f()', 'depth'],
  ['const f = () => [2, 1].sort(f); f()', 'depth'],
  ['const o = { get x() { return this.x } }; o.x', 'depth'],
  ['const o = { toJSON() { return JSON.stringify(o) } }; JSON.stringify(o)', 'depth'],
  ['function* g() { yield* g() } [...g()]', 'depth'],
  ['const f = () => "a".replace(/a/, f); f()', 'depth'],
  ['const f = (() => f()).bind(null, ...Array(60000)); f()', 'depth'],
  ['let p = {}; for (let i = 0; i < 5e4; i++) p = new Proxy(p, {}); p.x', 'depth'],
  ['let a = []; for (let i = 0; i < 5e4; i++) a = [a]; a.flat(Infinity)', 'depth'],
  ['let a = []; for (let i = 0; i < 5e4; i++) a = [a]; JSON.stringify(a)', 'depth'],
  ['eval("(".repeat(1e5))', 'depth'],
  ['eval("{".repeat(1e5))', 'depth'],
  ['eval("!".repeat(1e5))', 'depth'],
  ['JSON.parse("[".repeat(1e5))', 'depth'],
  ['new RegExp("(?:".repeat(3e4))', 'depth'],
]

/** Code whose answer could depend on the machine, and the answer. */
export const PORTABLE = [
  ['new TextEncoder().encode("é\\0\\ud800").join()', '195,169,0,239,191,189'],
  [
    'new TextDecoder().decode(Uint8Array.of(9, 239, 187, 191, 240, 159, 65, 237, 160, 128).subarray(1))',
    '\ufffdA\ufffd\ufffd\ufffd',
  ],
  [
    'try { new TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.of(255)) } catch (error) { error.message }',
    'expected UTF-8',
  ],
  ['new TextDecoder("UTF-8", { fatal: true }).decode(new TextEncoder().encode("漢😀").buffer)', '漢😀'],
  ['Math.sin(1e5) + " " + 2 ** 0.1', '0.03574879797201651 1.0717734625362931'],
  ['new Date(2020, 1, 1).toISOString() + new Date(0).getTimezoneOffset()', '2020-02-01T00:00:00.000Z0'],
  ['let z = 0; new Uint8Array(Float64Array.of(z / z, -(z / z)).buffer).join("")', '000000248127000000248127'],
  ['["b", "a", "B"].sort((x, y) => x.localeCompare(y)).join("")', 'abB'],
]
