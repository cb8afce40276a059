import type { Readable } from 'node:stream'

/** Above the longest chunk of a block, escaped as text. */
const LINE_BYTES = 128 * 1024 * 1024

/** Unlike `readline`, it reads no further ahead than one chunk, bounds a line, and splits only at line feeds. */
export async function* linesOf(input: Readable): AsyncGenerator<string> {
  let [rest, restBytes] = ['', 0]
  for await (const chunk of input.setEncoding('utf8') as AsyncIterable<string>) {
    const lines = chunk.split('\n')
    restBytes += Buffer.byteLength(lines[0]!)
    if (restBytes > LINE_BYTES) throw new RangeError(`a line has more than ${LINE_BYTES} bytes`)
    lines[0] = rest + lines[0]
    rest = lines.pop()!
    if (lines.length > 0) restBytes = Buffer.byteLength(rest)
    yield* lines
  }
  if (rest !== '') yield rest
}
