import { createHash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { Discrepancy } from '@psephos/protocol'
import { checkShape, FileError, stamp } from '@psephos/sdk/files'
import * as v from 'valibot'
import { parseGenesis, type GenesisFile } from '../folder/genesis-file.js'
import { linesOf } from '../storage/lines.js'
import { AUDIT_FORMAT } from './records.js'

const height = v.pipe(v.number(), v.safeInteger(), v.minValue(0))
const openingSchema = v.object({
  ...stamp(AUDIT_FORMAT.format),
  // An export of version 1 holds bundles of one.
  version: v.picklist(
    [1, AUDIT_FORMAT.version],
    'expected 1 or 2: a newer release of Psephos wrote this file, so upgrade',
  ),
  from: height,
  until: height,
  genesis: v.looseObject({}),
  state: v.array(v.strictTuple([v.string(), v.string()])),
  changes: v.array(v.string()),
})

/** An export's first line. */
export type Opening = Omit<v.InferOutput<typeof openingSchema>, keyof GenesisFile> & GenesisFile

/** An export's lines. A byte-order mark, other line endings and empty lines make no difference. */
export class ExportFile {
  /** Of the line that was read last. */
  lineNumber = 0
  /** What is being checked. */
  subject = 'its beginning'
  readonly #lines: AsyncGenerator<string>
  readonly #hash = createHash('sha256')
  #last = ''

  /** @param name What the user gave for it. */
  constructor(
    path: string,
    private readonly name: string,
  ) {
    this.#lines = linesOf(createReadStream(path, { highWaterMark: 256 * 1024 }))
  }

  get where(): string {
    return `${this.name}, line ${this.lineNumber}: ${this.subject}`
  }

  async begin(): Promise<Opening> {
    const opening = checkShape(openingSchema, await this.nextObject(), this.name)
    return { ...opening, ...parseGenesis(opening, this.name) }
  }

  /** The checksum is of every line before its own. */
  async end(): Promise<void> {
    this.subject = 'its end'
    const { type, sha256, ...more } = await this.nextObject()
    if (type !== 'end' || sha256 !== this.#hash.copy().digest('hex') || Object.keys(more).length > 0)
      throw new Discrepancy('the checksum of the file is wrong')
    if ((await this.next()) !== undefined) throw new Discrepancy('the file goes on')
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
        `${this.name} ${code === 'ENOENT' ? 'does not exist: check the path' : `cannot be read: ${message}`}`,
      )
    }
  }
}
