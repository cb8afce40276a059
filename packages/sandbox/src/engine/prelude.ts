/** The engine answers these operations itself. Those of a `Host` are not negative. */
export const EngineOp = { toBase64Url: -1, fromBase64Url: -2 } as const

/**
 * Runs inside the sandbox before any script. Given the host function, it takes away the clock and randomness, and
 * returns the helpers that `Machine` calls. It guards against mistakes only: behind it, the clock stands at zero.
 */
export const PRELUDE = `'use strict';
(host) => {
  const { Error, TypeError, String, Uint8Array, JSON: { stringify }, Reflect: { construct } } = globalThis
  const noClock = (what) => () => {
    throw new Error(what + ' would differ between replicas: use ctx.now')
  }
  Math.random = () => {
    throw new Error('Math.random() would differ between replicas: derive what you need from ctx.id')
  }
  Date.now = noClock('Date.now()')
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    apply: noClock('Date()'),
    construct: (target, values, subclass) =>
      values.length === 0 ? noClock('new Date()')() : construct(target, values, subclass),
  })

  let entry
  globalThis.__psephos = {
    host,
    register(registered) { entry = registered },
    toBase64Url: (bytes) => host(${EngineOp.toBase64Url}, new Uint8Array(bytes).buffer),
    fromBase64Url(text) {
      const buffer = host(${EngineOp.fromBase64Url}, text)
      if (buffer === undefined) throw new TypeError('expected base64url without padding')
      return new Uint8Array(buffer)
    },
  }
  const takeEntry = () => {
    delete globalThis.__psephos
    if (typeof entry !== 'function') throw new TypeError('the code registered no entry function')
    return entry
  }
  const describe = (thrown) => {
    const parts = thrown instanceof Error ? [thrown.name, thrown.message, thrown.stack ?? ''] : ['Error', thrown, '']
    return '[' + stringify(String(parts[0])) + ',' + stringify(String(parts[1])) + ',' + stringify(String(parts[2])) + ']'
  }
  return [takeEntry, describe, String]
}`
