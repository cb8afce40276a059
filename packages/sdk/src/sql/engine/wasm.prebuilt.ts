import { readFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { gzipSync } from 'node:zlib'

const [HEADER_BYTES, TABLE_SECTION] = [8, 4]

/** SQLite, gzipped and in base64. Inside a script, it survives any bundler, and needs no file or URL of its own. */
export default async function sqliteWasm(): Promise<string> {
  const path = createRequire(import.meta.url).resolve('@journeyapps/wa-sqlite/dist/wa-sqlite-async.wasm')
  return gzipSync(withRoomForCallbacks(await readFile(path)), { level: 4 }).toString('base64')
}

/**
 * The build's table of functions is full, and each callback needs a place in it. The table's largest size ends its
 * section, as two bytes of LEB128, which this sets to the most that they hold.
 */
function withRoomForCallbacks(wasm: Uint8Array): Uint8Array {
  for (let at = HEADER_BYTES; ;) {
    const section = wasm[at++]
    let size = 0
    for (let shift = 0, byte = 0x80; byte & 0x80; shift += 7) size |= ((byte = wasm[at++]!) & 0x7f) << shift
    at += size
    if (section !== TABLE_SECTION) continue
    wasm.set([0xff, 0x7f], at - 2)
    return wasm
  }
}
