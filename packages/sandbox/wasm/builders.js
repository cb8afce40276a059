// Lets the host build objects and arrays. quickjs-emscripten's own interface puts each value on the heap, and cannot
// define a property that is writable, so these call the functions of QuickJS that it calls.
import { only } from './names.js'

const OBJECT_TAG = -1
const STRING_TAG = -7
const UNDEFINED = `(i64.const ${3n << 32n})`
/** Configurable, writable and enumerable, and that these and a value are given. */
const PLAIN_PROPERTY = 0x2707

/** `wat` is in flat text form, with its exports named. Those that only show the way are dropped. */
export function addBuilders(wat) {
  const calleesOf = (name) => {
    const index = only(wat, new RegExp(`\\(export "${name}" \\(func (\\d+)\\)`, 'g'))
    const body = only(wat, new RegExp(`^ {2}\\(func \\(;${index};\\).*\\n((?: {4}.*\\n)+)`, 'gm'))
    return [...body.matchAll(/call (\d+)/g)].map(([, callee]) => callee)
  }
  const [newObject] = calleesOf('QTS_NewObject')
  const [newArray] = calleesOf('QTS_NewArray')
  const [toAtom, defineProperty, freeAtom] = calleesOf('QTS_DefineProp')
  const [freeValue] = calleesOf('QTS_FreeValuePointer')
  const value = (payload, tag) =>
    `(i64.or (i64.extend_i32_u (local.get ${payload})) (i64.shl (i64.extend_i32_u ${tag}) (i64.const 32)))`
  const context = '(local.get $context)'
  return `${wat
    .replace(/^ *\(export "QTS_(NewObject|NewArray|DefineProp)".*\n/gm, '')
    .trimEnd()
    .slice(0, -1)}
  (func (export "newObject") (param $context i32) (result i32) (i32.wrap_i64 (call ${newObject} ${context})))
  (func (export "newArray") (param $context i32) (result i32) (i32.wrap_i64 (call ${newArray} ${context})))
  (func (export "newAtom") (param $context i32) (param $string i32) (result i32)
    (call ${toAtom} ${context} ${value('$string', `(i32.const ${STRING_TAG})`)})
    (call ${freeValue} ${context} ${value('$string', `(i32.const ${STRING_TAG})`)}))
  (func (export "define") (param $context i32) (param $object i32) (param $atom i32) (param $payload i32) (param $tag i32)
    (drop (call ${defineProperty} ${context} ${value('$object', `(i32.const ${OBJECT_TAG})`)} (local.get $atom)
      ${value('$payload', '(local.get $tag)')} ${UNDEFINED} ${UNDEFINED} (i32.const ${PLAIN_PROPERTY})))
    (call ${freeValue} ${context} ${value('$payload', '(local.get $tag)')})
    (call ${freeAtom} ${context} (local.get $atom))))`
}
