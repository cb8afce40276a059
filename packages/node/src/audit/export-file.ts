import { createHash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { Discrepancy } from '@psephos/protocol'
import { FileError } from '@psephos/sdk/files'
import { linesOf } from '../storage/lines.js'

/** An export's lines. A byte-order mark, other line endings and empty lines make no difference. */
export class ExportFile {
  /** Of the line that was read last. */
  lineNumber = 0
  readonly #lines: AsyncGenerator<string>
  readonly #hash = createHash('sha256')
  #last = ''

  constructor(readonly path: string) {
    this.#lines = linesOf(createReadStream(path, { highWaterMark: 256 * 1024 }))
  }

  /** Of every line before the last that was read. */
  get sha256(): string {
    return this.#hash.copy().digest('hex')
  }

  async next(): Promise<string | undefined> {
    for (let text; (text = await this.#read()) !== undefined;) {
      this.lineNumber++
      if ((text = text.trim()) === '') continue
      this.#hash.update(this.#last)
      this.#last = `${text}\n`
      return text
    }
    return undefined
  }

  async nextObject(): Promise<Record<string, unknown>> {
    const text = await this.next()
    if (text === undefined) throw new Discrepancy('the file is cut short')
    try {
      return Object(JSON.parse(text))
    } catch {
      throw new Discrepancy(this.lineNumber > 1 ? 'the line is not JSON' : 'this is not an export as JSON Lines')
    }
  }

  async close(): Promise<void> {
    await this.#lines.return(undefined)
  }

  async #read(): Promise<string | undefined> {
    try {
      return (await this.#lines.next()).value as string | undefined
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException
      throw new FileError(
        `${this.path} ${code === 'ENOENT' ? 'does not exist: check the path' : `cannot be read: ${message}`}`,
      )
    }
  }
}
