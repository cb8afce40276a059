const FIRST_BYTES = 16 * 1024
const BYTES_PER_SLOT = 64
/** A slot is these four numbers. One whose key has no length is free. */
const [HASH, KEY_LENGTH, START, END, SLOT_SIZE] = [0, 1, 2, 3, 4]
/** A key takes one of this many slots, so keys that were chosen to collide cost misses, and never a long search. */
const PROBES = 32
/** The most that UTF-8 takes for one unit of a string. */
const UNIT_BYTES = 3

const encoder = new TextEncoder()
const decoder = new TextDecoder('utf-8', { ignoreBOM: true })

/**
 * Rows by key, as bytes outside the heap. In a `Map` they would be most of what each full collection has to visit.
 * Whenever it is full it doubles, until it has its greatest size. From then on it starts again empty.
 */
export class RowCache {
  #bytes = new Uint8Array()
  #slots = new Int32Array()
  #used = 0

  /** @param maxBytes A power of two. */
  constructor(private readonly maxBytes: number) {
    this.#makeRoom(0)
  }

  get(key: string): string | undefined {
    const slots = this.#slots
    const slot = this.#slotOf(hashOf(key))
    if (slots[slot + KEY_LENGTH] !== key.length) return undefined
    const text = decoder.decode(this.#bytes.subarray(slots[slot + START], slots[slot + END]))
    return text.startsWith(key) ? text.slice(key.length) : undefined
  }

  /** The key is not empty. */
  set(key: string, row: string): void {
    const text = key + row
    const mostBytes = UNIT_BYTES * text.length
    const isKept = mostBytes <= this.maxBytes / 4
    if (isKept && this.#used + mostBytes > this.#bytes.length) this.#makeRoom(mostBytes)
    const [slots, bytes, used] = [this.#slots, this.#bytes, this.#used]
    const hash = hashOf(key)
    const slot = this.#slotOf(hash)
    const length = isKept ? encoder.encodeInto(text, bytes.subarray(used)).written : 0
    // Most rows change without growing, and so can stay where they are.
    if (length <= slots[slot + END]! - slots[slot + START]!) bytes.copyWithin(slots[slot + START]!, used, used + length)
    else [slots[slot + START], this.#used] = [used, used + length]
    slots[slot + END] = slots[slot + START]! + length
    slots[slot + HASH] = hash
    slots[slot + KEY_LENGTH] = key.length
  }

  /** The slot that has this hash, or else the one to give it. No slot is ever freed, so a hash is never in two. */
  #slotOf(hash: number): number {
    const slots = this.#slots
    const slotAt = (probe: number): number => ((hash + probe) * SLOT_SIZE) & (slots.length - 1)
    for (let probe = 0; probe < PROBES; probe++) {
      const slot = slotAt(probe)
      if (slots[slot + HASH] === hash || slots[slot + KEY_LENGTH] === 0) return slot
    }
    return slotAt(0)
  }

  #makeRoom(neededBytes: number): void {
    if (this.#used + neededBytes > this.maxBytes) {
      this.#slots.fill(0)
      this.#used = 0
    }
    const [bytes, slots] = [this.#bytes, this.#slots]
    let size = bytes.length || Math.min(FIRST_BYTES, this.maxBytes)
    while (size < this.#used + neededBytes) size *= 2
    if (size === bytes.length) return
    this.#bytes = new Uint8Array(size)
    this.#bytes.set(bytes)
    this.#slots = new Int32Array((size / BYTES_PER_SLOT) * SLOT_SIZE)
    for (let slot = 0; slot < slots.length; slot += SLOT_SIZE) {
      if (slots[slot + KEY_LENGTH] === 0) continue
      const moved = this.#slotOf(slots[slot + HASH]!)
      for (let at = 0; at < SLOT_SIZE; at++) this.#slots[moved + at] = slots[slot + at]!
    }
  }
}

/** FNV-1a, with its high bits folded into the low ones that choose a slot. */
function hashOf(key: string): number {
  let hash = 0x811c9dc5
  for (let at = 0; at < key.length; at++) hash = Math.imul(hash ^ key.charCodeAt(at), 0x01000193)
  return hash ^ (hash >>> 15)
}
