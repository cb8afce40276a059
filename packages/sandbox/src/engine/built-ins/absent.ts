/**
 * The globals that Node has and the sandbox lacks. `typeof` finds them undefined, so a library can choose its fallback.
 * Any other use ends the call: a library would take the ReferenceError for an answer, as zod takes it for a bad URL.
 */

/** Libraries try these as they load, to learn where they are running. Only then may they catch the error. */
export const TRIED_ON_LOAD: readonly string[] = 'WebAssembly crypto global navigator performance process'.split(' ')

const OTHERS = `
  AbortController AbortSignal AsyncDisposableStack Atomics Blob BroadcastChannel Buffer ByteLengthQueuingStrategy
  CloseEvent CompressionStream CountQueuingStrategy Crypto CryptoKey CustomEvent DOMException DecompressionStream
  DisposableStack ErrorEvent Event EventTarget File FormData Headers Intl MessageChannel MessageEvent MessagePort
  Navigator Performance PerformanceEntry PerformanceMark PerformanceMeasure PerformanceObserver
  PerformanceObserverEntryList PerformanceResourceTiming ReadableByteStreamController ReadableStream
  ReadableStreamBYOBReader ReadableStreamBYOBRequest ReadableStreamDefaultController ReadableStreamDefaultReader Request
  Response Storage SubtleCrypto SuppressedError Temporal TextDecoderStream TextEncoderStream TransformStream
  TransformStreamDefaultController URL URLPattern URLSearchParams WebSocket WritableStream
  WritableStreamDefaultController WritableStreamDefaultWriter atob btoa clearImmediate clearInterval clearTimeout fetch
  localStorage queueMicrotask sessionStorage setImmediate setInterval setTimeout structuredClone`

export const ABSENT_GLOBALS: readonly string[] = [...TRIED_ON_LOAD, ...OTHERS.trim().split(/\s+/)]
