import { InvalidArgumentError, type Command } from 'commander'
import type { Output } from './output.js'

export interface CommandDefinition<Options = never, Args extends unknown[] = never> {
  /** Shown by --help, as typed in a shell. */
  example: string
  /** Declares arguments and options. --json and --help are there already. */
  configure(command: Command): unknown
  /** Fails by throwing an error whose message says what to do. */
  run(output: Output, options: Options, ...args: Args): Promise<void>
}

export function defineCommand<Options, Args extends unknown[] = []>(
  definition: CommandDefinition<Options, Args>,
): CommandDefinition<Options, Args> {
  return definition
}

export interface CommandEntry {
  summary: string
  load(): Promise<{ default: CommandDefinition }>
}

/** A failure that the user can put right. The message is one line that says how. */
export class UsageError extends Error {
  override name = 'UsageError'

  constructor(
    message: string,
    readonly code = 'INVALID_ARGUMENT',
  ) {
    super(message)
  }
}

/** An option's parser. */
export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    // The explorer shows a height as 1,234.
    const value = Number(text.replaceAll(',', ''))
    if (/^(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)$/.test(text) && value >= min && value <= max) return value
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`)
  }
}

/** The parser of an option that may be given more than once. */
export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text]
}
