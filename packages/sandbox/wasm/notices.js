// Makes the interpreter tell the host of what a script could otherwise hide. A notice is a host call whose count of
// arguments is negative; `Notice` in src/engine/interpreter.ts has the same numbers.
import { only } from './names.js'

const REJECTION = -1
/** The interpreter gives a notice just before it throws an error with one of these formats. */
const ERRORS = [
  [-2, "'%s' is not defined"],
  [-3, 'BigInt is too large to allocate'],
  [-3, 'BigInt is too large'],
  [-4, 'too many arguments in function call (only %d allowed)'],
  [-5, 'too many captures'],
  [-5, 'too many imbricated quantifiers'],
]
/** Of `JSRuntime.host_promise_rejection_tracker`, which quickjs-emscripten gives no way to set. */
const TRACKER_OFFSET = 160

function addressOf(wat, text) {
  for (const [, start, escaped] of wat.matchAll(/^ {2}\(data .*?\(i32\.const (\d+)\) "(.*)"\)+$/gm)) {
    const bytes = escaped.replace(/\\(..)/g, (_, hex) => String.fromCharCode(parseInt(hex, 16)))
    const at = bytes.indexOf(`\0${text}\0`)
    if (at >= 0) return Number(start) + at + 1
  }
  throw new Error(`the module has no text "${text}"`)
}

/** `wat` is in flat text form, with its imports named. */
export function addNotices(wat) {
  const callHost = only(wat, /\(import "host" "callHost" \(func \(;(\d+);\)/g)
  // With each goes the top of the C stack, where the arguments of a format lie.
  const notify = (notice) =>
    `i32.const 0 i32.const 0 i32.const ${notice} global.get 0 i32.const 0 call ${callHost} drop`
  for (const [notice, format] of ERRORS) {
    const use = new RegExp(`^ *i32\\.const ${addressOf(wat, format)}$`, 'gm')
    if (!use.test(wat)) throw new Error(`nothing uses the text "${format}"`)
    wat = wat.replace(use, `${notify(notice)}\n$&`)
  }
  const slot = Number(only(wat, /^ {2}\(table \(;0;\) (\d+) funcref\)/gm))
  return `${wat
    .replace(`(table (;0;) ${slot} `, `(table (;0;) ${slot + 1} `)
    .trimEnd()
    .slice(0, -1)}
  (elem (i32.const ${slot}) func $onRejection)
  (func $onRejection (param i32 i64) (param $reason i64) (param i32 i32)
    (global.set 0 (i32.sub (global.get 0) (i32.const 16)))
    (i64.store (global.get 0) (local.get $reason))
    ${notify(REJECTION)}
    (global.set 0 (i32.add (global.get 0) (i32.const 16))))
  (func (export "trackRejections") (param $runtime i32)
    (i32.store offset=${TRACKER_OFFSET} (local.get $runtime) (i32.const ${slot}))))`
}
