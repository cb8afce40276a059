// Adds fuel and depth counters to a module in flat text form, one instruction a line. Both count WebAssembly
// instructions, not time or native stack, so a limit is reached at the same point on every machine.
import { markers, markWrites } from './marks.js'
import { only } from './names.js'

/** The upstream build's STACK_SIZE. Memory holds static data, then this stack, then the heap. */
const STACK_BYTES = 5 * 1024 * 1024
/** The rest of the stack's region holds source text while a script loads, and above that the marks. */
const STACK_LIMIT_BYTES = 2 * 1024 * 1024
/** One mark for each block of the memory, and a gap. */
const MARKS_BYTES = 704 * 1024
/** A leaf function may use this much below the stack pointer without moving it. */
const RED_ZONE_BYTES = 128
const COPIED_BYTES_PER_FUEL_LOG2 = 4

const add = (counter, amount) => `global.get ${counter} i32.const ${amount} i32.add global.set ${counter}`
const TRAP_IF_NEGATIVE = 'i32.const 0 i32.lt_s if unreachable end'
const CHECK_FUEL = `global.get $fuel ${TRAP_IF_NEGATIVE}`

/** An upper estimate of a function's frame on the host's stack, in bytes. */
function frameBytes(header, locals) {
  return 64 + 8 * (`${header} ${locals}`.match(/\b[if](32|64)\b/g)?.length ?? 0)
}

function meterInstruction(line, leave) {
  const [opcode, operand] = line.trim().split(/\s+/)
  if (opcode === 'loop') return `${line}\n${add('$fuel', -1)} ${CHECK_FUEL}`
  if (opcode === 'return') return `${leave} ${line}`
  if (opcode === 'call' && operand.startsWith('$memory.')) return `call $chargeBytes ${line}`
  if (opcode === 'global.set' && operand === '0') {
    return `${line} global.get 0 global.get $stackMark i32.lt_u if call $lowerStackMark end`
  }
  return line
}

function meterFunction(text, layout) {
  const [header, ...lines] = text.trimEnd().slice(0, -1).split('\n')
  const locals = lines[0]?.trimStart().startsWith('(local') ? lines.shift() : ''
  // A function that calls nothing cannot recurse, so only its loops need counting.
  const isLeaf = !lines.some((line) => /^\s*call/.test(line))
  const frame = frameBytes(header, locals)
  const leave = isLeaf ? '' : add('$depth', frame)
  const code = lines.map((line) => line.trim())
  const [scratch, marked] = markWrites(header, code, layout)
  const body = marked.map((line) => meterInstruction(line, leave)).join('\n')
  if (isLeaf) return `${header}\n${locals} ${scratch}\n${body}\n)\n`
  const enter = `${add('$fuel', -1)} ${add('$depth', -frame)} global.get $fuel global.get $depth i32.or ${TRAP_IF_NEGATIVE}`
  // The block takes the place of the function's own label, so branches out of the body pass through `leave`.
  const result = header.match(/\(result [^)]*\)/)?.[0] ?? ''
  return `${header}\n${locals} ${scratch}\n${enter}\nblock ${result}\n${body}\nend\n${leave})\n`
}

function controls({ stackTop, heapEndAddress }) {
  return `
  (global $fuel (mut i32) (i32.const 0x7fffffff))
  (global $depth (mut i32) (i32.const 0x7fffffff))
  (global $stackMark (mut i32) (i32.const ${stackTop}))
  (func $chargeBytes (param $length i32) (result i32)
    (global.set $fuel (i32.sub (global.get $fuel) (i32.shr_u (local.get $length) (i32.const ${COPIED_BYTES_PER_FUEL_LOG2}))))
    ${CHECK_FUEL}
    (local.get $length))
  (func $lowerStackMark
    (if (i32.lt_s (global.get 0) (i32.const ${stackTop - STACK_LIMIT_BYTES}))
      (then (global.set $depth (i32.const -1)) (unreachable)))
    (global.set $stackMark (i32.and (global.get 0) (i32.const -1024))))
  (func (export "resetStack") (result i32) (local $from i32)
    (local.set $from (i32.sub (global.get $stackMark) (i32.const ${RED_ZONE_BYTES})))
    (memory.fill (local.get $from) (i32.const 0) (i32.sub (i32.const ${stackTop}) (local.get $from)))
    (global.set $stackMark (i32.const ${stackTop}))
    (global.set 0 (i32.const ${stackTop}))
    (local.get $from))
  (func (export "fuel") (result i32) (global.get $fuel))
  (func (export "setFuel") (param i32) (global.set $fuel (local.get 0)))
  (func (export "depth") (result i32) (global.get $depth))
  (func (export "setDepth") (param i32) (global.set $depth (local.get 0)))
  (func (export "staticEnd") (result i32) (i32.const ${stackTop - STACK_BYTES}))
  (func (export "heapStart") (result i32) (i32.const ${stackTop}))
  (func (export "heapEnd") (result i32) (i32.load (i32.const ${heapEndAddress})))`
}

/** The C stack pointer is the module's only global. `sbrk` is the only function that asks for the memory's size. */
export function readLayout(wat) {
  const stackTop = Number(only(wat, /^ {2}\(global .*\(i32\.const (\d+)\)/gm))
  const sbrk = wat.split(/^(?= {2}\()/m).filter((field) => /^\s*memory\.size/m.test(field))
  const heapEndAddress = Number(only(sbrk.join(''), /i32\.const (\d+)\s+i32\.load\b/g))
  if (heapEndAddress >= stackTop - STACK_BYTES) throw new Error('the stack is smaller than expected')
  return { stackTop, heapEndAddress, marksStart: (stackTop - STACK_LIMIT_BYTES - MARKS_BYTES) & -1024 }
}

export function meter(wat, layout) {
  const fields = wat
    .trimEnd()
    .slice(0, -1)
    .split(/^(?= {2}\()/m)
  const metered = fields.map((field) => (field.startsWith('  (func') ? meterFunction(field, layout) : field))
  return `${metered.join('')}${controls(layout)}${markers(layout)})`
}
