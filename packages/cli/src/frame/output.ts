import { bytesToText } from '@psephos/core/values'
import { redactUrls } from '@psephos/sdk/redact'

/** Characters with which text could move the cursor, start a line of its own, or reorder what is around it. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu

/** The reasons of failures that a contract did not mean, whose author wants the stack. */
const BUGS = ['EXCEPTION', 'INVALID_VALUE']

/** One line that is safe in a terminal. JSON stays the same JSON. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

/** One line of JSON, with bigints as decimal strings and bytes as base64url. */
export function toJson(value: unknown, indent?: number): string {
  function replace(this: Record<string, unknown>, key: string, converted: unknown): unknown {
    const item = this[key]
    if (item instanceof Uint8Array) return bytesToText(item)
    return typeof item === 'bigint' ? item.toString() : converted
  }
  return JSON.stringify(value ?? null, replace, indent)
}

/** Lines with each column as wide as its widest cell. */
export function columns(rows: readonly (readonly unknown[])[]): string[] {
  const cells = rows.map((row) => row.map((cell) => printable(String(cell ?? ''))))
  const widths: number[] = []
  for (const row of cells) row.forEach(({ length }, index) => (widths[index] = Math.max(widths[index] ?? 0, length)))
  return cells.map((row) =>
    row
      .map((cell, index) => cell.padEnd(widths[index]!))
      .join('  ')
      .trimEnd(),
  )
}

/** All that a command prints goes through here. A string is one line: a newline inside it is shown escaped. */
export class Output {
  constructor(readonly json: boolean) {}

  /** The answer, on standard output: `value` with --json, and otherwise `lines`, or `value` indented. */
  result(value: unknown, lines?: string | readonly string[]): void {
    const shown = this.json ? [toJson(value)] : [lines ?? toJson(value, 2).split('\n')].flat()
    process.stdout.write(shown.map((line) => `${printable(line)}\n`).join(''))
  }

  /** Progress or a warning, on standard error. */
  note(line: string): void {
    process.stderr.write(`${printable(line)}\n`)
  }

  /** One line on standard error and, with --json, the error's code and fields on standard output. */
  failure(error: unknown): void {
    const { message = String(error), code = 'FAILED', stack } = Object(error) as Partial<NodeJS.ErrnoException>
    // What a contract or a policy said of a transaction is the ledger's text, and stays whole.
    const redact = 'id' in Object(error) ? String : redactUrls
    const line = redact(message)
      .replace(/\s*\n\s*/g, ' ')
      .trim()
    const { id } = Object(error) as { id?: unknown }
    this.note(`error: ${line}${typeof id === 'string' && !line.includes(id) ? ` (transaction ${id})` : ''}`)
    const { reason, contractStack = [] } = Object(error) as { reason?: string; contractStack?: string[] }
    if (process.env.PSEPHOS_DEBUG) stack?.split('\n').forEach((frame) => this.note(redact(frame)))
    else if (BUGS.includes(reason!)) for (const frame of contractStack) this.note(`    at ${frame}`)
    if (!this.json) return
    const fields = { ...Object(error), name: undefined, cause: undefined, code, message: line }
    this.result(JSON.parse(redact(toJson({ error: fields }))))
  }
}
