import { readFile } from 'node:fs/promises'
import { buffer } from 'node:stream/consumers'
import { InvalidValue, parseExactJson } from '@psephos/core/values'
import { UsageError } from './command.js'

export const JSON_SOURCES = '@FILE; or - for standard input'

async function textOf(given: string, source: string): Promise<string> {
  const bytes = await (given === '-' ? buffer(process.stdin) : readFile(source)).catch(({ code, message }) => {
    throw new UsageError(code === 'ENOENT' ? `${source} does not exist` : `cannot read ${source}: ${message}`)
  })
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw new UsageError(`${source} is not UTF-8 text: save it as UTF-8`)
  }
}

const sourceOf = (given: string): string | undefined =>
  given === '-' ? 'standard input' : given[0] === '@' ? given.slice(1) : undefined

/** Text that is typed on the command line, or named there as `@FILE` or `-`. */
export async function readTextArgument(given: string): Promise<string> {
  const source = sourceOf(given)
  return source === undefined ? given : textOf(given, source)
}

/** JSON that is typed on the command line, or named there as `@FILE` or `-`. */
export async function readJsonArgument(given: string): Promise<unknown> {
  const [source, text] = [sourceOf(given), await readTextArgument(given)]
  try {
    return parseExactJson(text)
  } catch (error) {
    if (error instanceof InvalidValue) throw new UsageError(source ? `${source}: ${error.message}` : error.message)
    if (!(error instanceof SyntaxError)) throw error
    if (source) throw new UsageError(`${source} is not JSON: ${error.message}`)
    const advice = `quote it for your shell, as in '{"to":"bob@member-2"}', or name a file as @FILE`
    throw new UsageError(`the argument is not JSON (${error.message}): ${advice}`)
  }
}
