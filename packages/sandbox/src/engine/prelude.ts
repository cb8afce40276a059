import { EngineOp } from './engine-op.js'

/**
 * Runs inside the sandbox before any script. Given the host function, it takes away the clock and randomness, adds
 * UTF-8, and returns the helpers that `Machine` calls. It guards against mistakes only: the clock behind it is stopped.
 *
 * `halt` ends the call with an error that no `catch` sees. It returns only to code that runs as it did in 0.1.0.
 */
export const PRELUDE = `'use strict';
(host) => {
  const { Error, TypeError, String, Uint8Array, JSON: { stringify }, Reflect: { construct } } = globalThis
  const halt = (message) => host(${EngineOp.abort}, new Error(message))
  const refuse = (message) => {
    halt(message)
    throw new Error(message)
  }
  const noClock = (what) => () => refuse(what + ' would differ between replicas: use ctx.now')
  Math.random = () => refuse('Math.random() would differ between replicas: derive what you need from ctx.id')
  Date.now = noClock('Date.now()')
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    apply: noClock('Date()'),
    construct: (target, values, subclass) =>
      values.length === 0 ? noClock('new Date()')() : construct(target, values, subclass),
  })

  const bufferOf = (data) =>
    ArrayBuffer.isView(data) ? data.buffer.slice(data.byteOffset, data.byteOffset + data.byteLength) : data
  const toBase64Url = (bytes) => host(${EngineOp.toBase64Url}, bufferOf(bytes))
  const encode = (text = '') => new Uint8Array(host(${EngineOp.encodeUtf8}, ''.concat(text)))
  globalThis.TextEncoder = class TextEncoder {}
  TextEncoder.prototype.encode = encode
  globalThis.TextDecoder = class TextDecoder {
    constructor(label = 'utf-8', options) {
      if (!['utf-8', 'utf8'].includes(String(label).toLowerCase())) refuse('TextDecoder decodes only UTF-8 in the sandbox')
      Object.assign(this, { fatal: !!options?.fatal, ignoreBOM: !!options?.ignoreBOM })
    }
    decode(bytes = encode(), options) {
      if (options?.stream) refuse('TextDecoder decodes only whole texts in the sandbox')
      if (!ArrayBuffer.isView(bytes) && !(bytes instanceof ArrayBuffer)) throw new TypeError('expected bytes')
      const text = host(${EngineOp.decodeUtf8}, bufferOf(bytes))
      if (this.fatal && toBase64Url(encode(text)) !== toBase64Url(bytes)) throw new TypeError('expected UTF-8')
      return text[0] === '\\ufeff' && !this.ignoreBOM ? text.slice(1) : text
    }
  }

  const fromBase64Url = (text) => {
    const buffer = host(${EngineOp.fromBase64Url}, text)
    if (buffer === undefined) throw new TypeError('expected base64url without padding')
    return new Uint8Array(buffer)
  }

  let entry, library
  globalThis.__psephos = {
    host,
    register(registered, given) {
      entry = registered
      library = given
    },
    end(work) {
      try {
        host(${EngineOp.finish}, work())
      } catch (error) {
        host(${EngineOp.abort}, error)
      }
    },
    toBase64Url,
    fromBase64Url,
  }
  const takeEntry = () => {
    delete globalThis.__psephos
    if (typeof entry !== 'function') throw new TypeError('the code registered no entry function')
    return [entry, library?.print, library?.refuse]
  }
  const describe = (thrown) => {
    const parts = thrown instanceof Error ? [thrown.name, thrown.message, thrown.stack ?? ''] : ['Error', thrown, '']
    return '[' + stringify(String(parts[0])) + ',' + stringify(String(parts[1])) + ',' + stringify(String(parts[2])) + ']'
  }
  return [takeEntry, describe, String, halt, fromBase64Url, () => new Error().stack]
}`
