import type { Readable } from 'node:stream'

/** Above the longest chunk of a block, escaped as text. */
const LINE_LENGTH = 128 * 1024 * 1024

/** Unlike `readline`, it reads no further ahead than one chunk, bounds a line, and splits only at line feeds. */
export async function* linesOf(input: Readable): AsyncGenerator<string> {
  let rest = ''
  for await (const chunk of input.setEncoding('utf8') as AsyncIterable<string>) {
    const lines = chunk.split('\n')
    lines[0] = rest + lines[0]
    rest = lines.pop()!
    if (rest.length > LINE_LENGTH) throw new RangeError(`a line has more than ${LINE_LENGTH} characters`)
    yield* lines
  }
  if (rest !== '') yield rest
}
