import { PsephosError, type ErrorCode } from './error.js'

const SENTENCES: Partial<Record<ErrorCode, string>> = {
  UNAVAILABLE: 'the network is out of reach. Nothing was changed',
  OUTCOME_UNKNOWN: 'the network did not answer in time, so this may or may not take effect',
  RATE_LIMITED: 'the network is busy. Try again in a moment',
  DROPPED: 'this did not go through. Try again',
  NEEDS_APPROVAL: 'this takes effect once others approve it',
}

/**
 * A sentence for the person at the screen, without the codes, files and addresses that `message` has for developers.
 * @param own Your own sentences, by a contract's `reason` or by an error's `code`.
 */
export function explain(error: unknown, own: Readonly<Record<string, string>> = {}): string {
  let text = error instanceof Error ? error.message : String(error)
  if (error instanceof PsephosError) {
    const { code, reason = code } = error
    const known = [reason, code].find((name) => Object.hasOwn(own, name))
    if (known) return own[known]!
    // A contract's failure reads `REASON: contract: what it said (file:line)`.
    const said = error.reason ? text.replace(/^(?:[\w-]+: )+| \([^()]+:\d+\)$/g, '') : text
    text =
      SENTENCES[code] ??
      (said.includes(reason) ? `this was refused: ${reason.toLowerCase().replaceAll('_', ' ')}` : said)
  }
  // An id or a file's name keeps its case.
  return text.replace(/^[a-z](?=[a-z]*\s)/, (first) => first.toUpperCase()) + (text.endsWith('.') ? '' : '.')
}
