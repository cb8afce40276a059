/** A frame is its length in four big-endian bytes, then UTF-8. An empty one is a heartbeat. */
export const PREFIX_BYTES = 4

export function withLength(frame: string): Buffer {
  const sizeBytes = Buffer.byteLength(frame)
  const bytes = Buffer.allocUnsafe(PREFIX_BYTES + sizeBytes)
  bytes.writeUInt32BE(sizeBytes)
  bytes.write(frame, PREFIX_BYTES)
  return bytes
}

/** Cuts a byte stream into frames. It holds at most twice what has arrived, whatever a prefix claims. */
export class FrameReader {
  #partial: Buffer | undefined
  #filledBytes = 0

  constructor(
    private readonly limitBytes: number,
    private readonly deliver: (frame: string) => void,
  ) {}

  get heldBytes(): number {
    return this.#partial?.length ?? 0
  }

  /** False if a prefix announces a frame over the limit; the stream is then of no further use. */
  read(chunk: Uint8Array): boolean {
    const bytes = this.#partial ? this.#append(chunk) : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length)
    let start = 0
    while (bytes.length - start >= PREFIX_BYTES) {
      const sizeBytes = bytes.readUInt32BE(start)
      if (sizeBytes > this.limitBytes) return false
      const end = start + PREFIX_BYTES + sizeBytes
      if (end > bytes.length) break
      if (sizeBytes > 0) this.deliver(bytes.toString('utf8', start + PREFIX_BYTES, end))
      start = end
    }
    if (start > 0 || !this.#partial) {
      this.#filledBytes = bytes.length - start
      this.#partial = this.#filledBytes > 0 ? Buffer.from(bytes.subarray(start)) : undefined
    }
    return true
  }

  #append(chunk: Uint8Array): Buffer {
    const filledBytes = this.#filledBytes + chunk.length
    let partial = this.#partial!
    if (filledBytes > partial.length) {
      const grown = Buffer.allocUnsafe(Math.max(filledBytes, Math.min(2 * partial.length, this.limitBytes)))
      partial.copy(grown, 0, 0, this.#filledBytes)
      this.#partial = partial = grown
    }
    partial.set(chunk, this.#filledBytes)
    this.#filledBytes = filledBytes
    return partial.subarray(0, filledBytes)
  }
}
