// Makes a module in flat text form mark each block of memory that it writes, so that the host need restore no other.
// A mark is a byte in a table. It costs no fuel, and no call, which would take room in every frame of the host's stack.

/** `Memory` in src/engine/memory.ts has the same. */
const BLOCK_BYTES_LOG2 = 7
const BLOCK_BYTES = 1 << BLOCK_BYTES_LOG2
const TYPES = ['i32', 'i64', 'f32', 'f64']
const LOCALS = `(local $address i32) ${TYPES.map((type) => `(local $${type} ${type})`).join(' ')}`
const STORE = /^([if]\d\d)\.store\d*(?: offset=(\d+))?/

/** How many operands an instruction with one result takes; undefined for any that is not plainly such. */
function operandsOf(instruction) {
  if (/^(local\.get|global\.get|[if]\d\d\.const) \S+$/.test(instruction)) return 0
  if (/^(local\.tee \d+$|[if]\d\d\.(load|wrap|extend|reinterpret|eqz))/.test(instruction)) return 1
  if (/^i\d\d\.(add|sub|mul|and|or|xor|shl|shr_[su])$/.test(instruction)) return 2
}

/** The instruction that gives the store at `at` its address, where that is plain to see. */
function addressOf(code, at) {
  for (let wanted = 1; wanted > 0; wanted += operandsOf(code[--at]) - 1) {
    if (operandsOf(code[at - 1]) === undefined) return undefined
  }
  return code[at - 1]
}

/** The locals that hold nothing but the address of a frame on the C stack. */
function framePointers(header, code) {
  const parameters = /\(param ([^)]*)\)/.exec(header)?.[1].split(' ').length ?? 0
  const isFrame = new Map()
  code.forEach((instruction, at) => {
    const local = /^local\.(?:set|tee) (\d+)$/.exec(instruction)?.[1]
    if (local === undefined || Number(local) < parameters) return
    const opens = /^global\.get 0,i32\.const \d+,i32\.sub$/.test(code.slice(at - 3, at).join())
    isFrame.set(local, opens && isFrame.get(local) !== false)
  })
  return new Set([...isFrame.keys()].filter((local) => isFrame.get(local)))
}

/** `code` is a function's instructions. Gives what takes the place of each, and the locals that those need. */
export function markWrites(header, code, { marksStart }) {
  const frames = framePointers(header, code)
  const marked = code.map((instruction, at) => {
    if (instruction === 'memory.copy' || instruction === 'memory.fill') return `call $${instruction}`
    if (instruction === 'memory.size') return 'global.get $pages'
    const [, type, offset = 0] = STORE.exec(instruction) ?? []
    if (!type) return instruction
    // The C stack is cleared as far as it was used.
    if (frames.has(/^local\.(?:get|tee) (\d+)$/.exec(addressOf(code, at))?.[1])) return instruction
    // The store goes first: one that is out of bounds must trap before its mark lands outside the table.
    return `local.set $${type} local.tee $address local.get $${type} ${instruction}
      local.get $address i32.const ${offset} i32.add i32.const ${BLOCK_BYTES_LOG2} i32.shr_u
      i32.const 1 i32.store8 offset=${marksStart}`
  })
  return [LOCALS, marked]
}

/**
 * Copies back the marked blocks from `$block` up to `$end`, and clears their marks. The interpreter has `$pages` of the
 * memory, and what they held is saved at the same places in the pages that follow.
 */
function restorer(marksStart) {
  // A store marks the block in which it starts, and may reach one word into the next.
  const copies = Array.from(
    { length: BLOCK_BYTES / 8 + 1 },
    (_, word) => `(i64.store offset=${8 * word} (local.get $to) (i64.load offset=${8 * word} (local.get $from)))`,
  )
  return `
  (global $pages (mut i32) (i32.const 0))
  (func (export "setPages") (param i32) (global.set $pages (local.get 0)))
  (func (export "restoreMarked") (param $block i32) (param $end i32) (local $marks i64) (local $to i32) (local $from i32)
    (local.set $block (i32.and (local.get $block) (i32.const -8)))
    (loop $eight
      (if (i64.ne (local.tee $marks (i64.load offset=${marksStart} (local.get $block))) (i64.const 0)) (then
        (i64.store offset=${marksStart} (local.get $block) (i64.const 0))
        (loop $one
          (local.set $to (i32.shl
            (i32.add (local.get $block) (i32.shr_u (i32.wrap_i64 (i64.ctz (local.get $marks))) (i32.const 3)))
            (i32.const ${BLOCK_BYTES_LOG2})))
          (local.set $from (i32.add (local.get $to) (i32.shl (global.get $pages) (i32.const 16))))
          ${copies.join('\n')}
          (local.set $marks (i64.and (local.get $marks) (i64.sub (local.get $marks) (i64.const 1))))
          (br_if $one (i64.ne (local.get $marks) (i64.const 0))))))
      (br_if $eight (i32.lt_u (local.tee $block (i32.add (local.get $block) (i32.const 8))) (local.get $end)))))`
}

/** The functions that `markWrites` calls for bulk writes, and those that the host calls. */
export function markers({ marksStart }) {
  const blockOf = (address) => `(i32.shr_u ${address} (i32.const ${BLOCK_BYTES_LOG2}))`
  const marker = (opcode) => `
  (func $${opcode} (param $to i32) (param $from i32) (param $length i32) (local $block i32)
    (if (i32.eqz (local.get $length)) (then (return)))
    (${opcode} (local.get $to) (local.get $from) (local.get $length))
    (local.set $block ${blockOf('(i32.add (local.get $to) (i32.sub (local.get $length) (i32.const 1)))')})
    (loop $next
      (i32.store8 offset=${marksStart} (local.get $block) (i32.const 1))
      (br_if $next (i32.ge_s (local.tee $block (i32.sub (local.get $block) (i32.const 1))) ${blockOf('(local.get $to)')}))))`
  return `${marker('memory.copy')}${marker('memory.fill')}${restorer(marksStart)}
  (func (export "marksStart") (result i32) (i32.const ${marksStart}))`
}
