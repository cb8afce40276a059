import * as v from 'valibot'
import { PsephosError } from '../error.js'
import { redactUrls } from '../redact.js'

/** A file that is missing or wrong. The message is one line that names it and the cause. */
export class FileError extends PsephosError {
  constructor(message: string, options?: ErrorOptions) {
    const shown = redactUrls(message)
    // A URL was given for a path, and the cause would quote it.
    super('INVALID_FILE', shown, shown === message ? options : undefined)
  }
}

export const hex32 = v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/, 'expected 64 lower-case hex digits'))

/** The fields with which each of Psephos's JSON files begins. */
export function stamp<const Format extends string, const Version extends number = 1>(
  format: Format,
  versions = [1] as Version[],
): { format: v.LiteralSchema<Format, string>; version: v.PicklistSchema<Version[], string> } {
  return {
    format: v.literal(format, `expected "${format}": this is another kind of file`),
    version: v.picklist(
      versions,
      `expected ${versions.join(' or ')}: a newer release of Psephos wrote this file, so upgrade`,
    ),
  }
}

/** Messages never quote the input, which may be a secret. */
export function describeIssue(issue: v.BaseIssue<unknown>): string {
  if (issue.expected === 'never') return 'no such field'
  if (issue.received === 'undefined') return 'missing'
  return `expected ${issue.kind === 'schema' ? '' : `${issue.type.replace('_', ' ')} `}${issue.expected ?? ''}`.trim()
}

/** @throws FileError, naming `source` and the first field that is wrong. */
export function checkShape<S extends v.GenericSchema>(schema: S, value: unknown, source: string): v.InferOutput<S> {
  const result = v.safeParse(schema, value, { abortEarly: true, message: describeIssue })
  if (result.success) return result.output
  const [issue] = result.issues
  const path = v.getDotPath(issue)
  throw new FileError(`${source}: ${path ? `${path}: ` : ''}${issue.message}`)
}
