/**
 * LevelDB gives every block of a table file a checksum, but classic-level offers no way to have them checked. A row's
 * own checksum cannot stand in: a wrong bit in an index or a filter hides a row, or brings an old one back.
 * The layout is that of LevelDB's doc/table_format.md.
 */

const FOOTER_BYTES = 48
const MAGIC = 0xdb4775248b80fb57n
/** The kind of compression, then the checksum. */
const TRAILER_BYTES = 5
const SNAPPY = 1

const CRC32C = Int32Array.from({ length: 256 }, (_, byte) => {
  for (let bit = 0; bit < 8; bit++) byte = byte & 1 ? (byte >>> 1) ^ 0x82f63b78 : byte >>> 1
  return byte
})

function maskedCrcOf(bytes: Buffer, from: number, to: number): number {
  let crc = -1
  for (let at = from; at < to; at++) crc = CRC32C[(crc ^ bytes[at]!) & 0xff]! ^ (crc >>> 8)
  crc = ~crc
  return (((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0
}

class Cursor {
  constructor(
    readonly bytes: Buffer,
    public at = 0,
  ) {}

  integer(width: number): number {
    return this.bytes.readUIntLE((this.at += width) - width, width)
  }

  varint(): number {
    let value = 0
    for (let scale = 1; ; scale *= 128) {
      const byte = this.integer(1)
      value += (byte & 127) * scale
      if (byte < 128) return value
    }
  }
}

/** Only for bytes that have passed their checksum. */
function unsnap(bytes: Buffer): Buffer {
  const input = new Cursor(bytes)
  const output = Buffer.alloc(input.varint())
  for (let at = 0; at < output.length;) {
    const tag = input.integer(1)
    const [kind, size] = [tag & 3, tag >> 2]
    if (kind === 0) {
      const length = 1 + (size < 60 ? size : input.integer(size - 59))
      at += bytes.copy(output, at, input.at, (input.at += length))
    } else {
      const end = at + (kind === 1 ? 4 + (size & 7) : 1 + size)
      const back = kind === 1 ? (size >> 3) * 256 + input.integer(1) : input.integer(kind === 2 ? 2 : 4)
      for (; at < end; at++) output[at] = output[at - back]!
    }
  }
  return output
}

/** The block that the handle at the cursor points to, with its kind of compression last, if it is sound. */
function blockAt(file: Buffer, handle: Cursor): Buffer | undefined {
  const from = handle.varint()
  const to = from + handle.varint() + 1
  const isSound = to + TRAILER_BYTES - 1 <= file.length && maskedCrcOf(file, from, to) === file.readUInt32LE(to)
  return isSound ? file.subarray(from, to) : undefined
}

/** Whether an index block, and each block that it lists, is sound. */
function isIndexSound(file: Buffer, handle: Cursor): boolean {
  const block = blockAt(file, handle)
  if (!block) return false
  const index = new Cursor(block.at(-1) === SNAPPY ? unsnap(block) : block.subarray(0, -1))
  const end = index.bytes.length - 4 * (1 + index.bytes.readUInt32LE(index.bytes.length - 4))
  while (index.at < end) {
    const [, keyLength] = [index.varint(), index.varint(), index.varint()]
    index.at += keyLength
    if (!blockAt(file, index)) return false
  }
  return true
}

export function isTableSound(file: Buffer): boolean {
  if (file.length < FOOTER_BYTES || file.readBigUInt64LE(file.length - 8) !== MAGIC) return false
  const footer = new Cursor(file, file.length - FOOTER_BYTES)
  try {
    // The first lists the filter, and the second the rows.
    return isIndexSound(file, footer) && isIndexSound(file, footer)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_OUT_OF_RANGE') return false
    throw error
  }
}
