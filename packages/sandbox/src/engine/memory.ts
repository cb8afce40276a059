import type { Exports, Pointer } from './exports.js'
import { SANDBOX_LIMITS } from './limits.js'

/** All of the interpreter's state between two calls. */
export interface Image {
  readonly statics: Uint8Array
  readonly heap: Uint8Array
  readonly sizeBytes: number
}

/** wasm/marks.js has the same. */
const BLOCK_BYTES_LOG2 = 7
/** Past the memory that a call may use lies a copy of its first part: the static data, the stack and any image's heap. */
const SAVED_START = SANDBOX_LIMITS.memoryBytes
export const SAVED_BYTES = SANDBOX_LIMITS.imageBytes + 6 * 1024 * 1024
/** `restoreMarked` goes up to nine blocks past the end that it is given. */
const RESTORABLE_BYTES = SAVED_BYTES - (9 << BLOCK_BYTES_LOG2)

/** An interpreter's memory. Whatever writes to it marks the block, so that a restore need copy no other. */
export class Memory {
  /** Unlike `Buffer`'s methods, these check no arguments and pick no encoding. */
  private readonly raw: Uint8Array
  private readonly marksStart: Pointer
  private readonly staticEnd: Pointer
  private readonly heapStart: Pointer
  /** The memory differs from this image only in marked blocks and on the stack. */
  private held: Image | undefined
  /** The image of which there is a copy to restore blocks from. */
  private saved: Image | undefined
  /** The most that each region has held. WebAssembly gives no memory back. */
  private readonly peakBytes = { heap: 0, stack: 0, source: 0, saved: 0 }

  constructor(
    buffer: ArrayBuffer,
    private readonly exports: Exports,
  ) {
    this.raw = new Uint8Array(buffer)
    this.marksStart = exports.marksStart()
    this.staticEnd = exports.staticEnd()
    this.heapStart = exports.heapStart()
  }

  get heapBytes(): number {
    return this.exports.heapEnd() - this.heapStart
  }

  /** How much of the host's memory this has come to take. */
  get residentBytes(): number {
    const { heap, stack, source, saved } = this.peakBytes
    return 2 * this.staticEnd + Math.max(heap, this.heapBytes) + stack + source + saved
  }

  holds(image: Image): boolean {
    return this.held === image
  }

  /** The host must call this before it writes anywhere but on the stack. */
  mark(start: Pointer, sizeBytes: number): void {
    const { raw, marksStart } = this
    const last = (start + sizeBytes - 1) >> BLOCK_BYTES_LOG2
    for (let block = start >> BLOCK_BYTES_LOG2; block <= last; block++) raw[marksStart + block] = 1
  }

  /** Lends the room below the stack's limit, where a text leaves no hole in the heap for every image to carry. */
  withSource<T>(source: Uint8Array, work: (start: Pointer) => T): T {
    const { raw, staticEnd, peakBytes } = this
    peakBytes.source = Math.max(peakBytes.source, source.length)
    raw.set(source, staticEnd)
    try {
      return work(staticEnd)
    } finally {
      raw.fill(0, staticEnd, staticEnd + source.length)
    }
  }

  capture(): Image {
    const { raw, staticEnd, heapStart, heapBytes } = this
    const heap = raw.slice(heapStart, heapStart + heapBytes)
    return { statics: raw.slice(0, staticEnd), heap, sizeBytes: staticEnd + heapBytes }
  }

  /** Also zeroes what the last call used beyond the image, so not even a read of unset memory can see it. */
  restore(image: Image): void {
    const { raw, exports, held, heapStart, heapBytes, peakBytes } = this
    peakBytes.heap = Math.max(peakBytes.heap, heapBytes)
    // The host's stack may overflow at any step. The next restore then trusts neither the marks nor the heap's end.
    this.held = undefined
    const heapEnd = heapStart + (held ? heapBytes : peakBytes.heap)
    const stackEnd = exports.resetStack()
    peakBytes.stack = Math.max(peakBytes.stack, heapStart - stackEnd)
    if (held === image && heapEnd <= RESTORABLE_BYTES) {
      if (this.saved !== image) this.save(image)
      exports.restoreMarked(0, blocksTo(this.staticEnd))
      exports.restoreMarked(stackEnd >> BLOCK_BYTES_LOG2, blocksTo(heapEnd))
    } else {
      this.lay(image, 0, heapEnd)
      raw.fill(0, this.marksStart, this.marksStart + blocksTo(this.staticEnd))
      raw.fill(0, this.marksStart + blocksTo(heapStart - peakBytes.stack) - 1, this.marksStart + blocksTo(heapEnd))
    }
    this.held = image
  }

  /** Not until an image runs twice in a row, so that programs which take turns pay for one copy each time. */
  private save(image: Image): void {
    const { peakBytes } = this
    this.saved = undefined
    peakBytes.saved = Math.max(peakBytes.saved, image.heap.length)
    this.lay(image, SAVED_START, this.heapStart + peakBytes.saved)
    this.saved = image
  }

  private lay({ statics, heap }: Image, start: number, heapEnd: Pointer): void {
    const { raw, heapStart } = this
    raw.fill(0, start + heapStart + heap.length, start + heapEnd)
    raw.set(statics, start)
    raw.set(heap, start + heapStart)
  }
}

function blocksTo(end: Pointer): number {
  return ((end - 1) >> BLOCK_BYTES_LOG2) + 1
}
