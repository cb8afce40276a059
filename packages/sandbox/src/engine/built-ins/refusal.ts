import type { Pointer } from '../exports.js'
import { Notice, type Interpreter } from '../interpreter.js'
import { ABSENT_GLOBALS, TRIED_ON_LOAD } from './absent.js'

/** QuickJS throws for these, where Node goes on. */
const TOO_LARGE: Record<number, string> = {
  [Notice.largeBigint]: 'a BigInt of over a million bits',
  [Notice.manyArguments]: 'a function call with over 65,534 arguments',
  [Notice.largeRegExp]: 'a RegExp with over 254 groups or nested repeats',
}

const ADVICE: Record<string, string> = {
  Intl: ': locales and named time zones differ between replicas, so use UTC or a fixed offset, and format in the client',
}

/** Why the error that the interpreter is about to throw must end the call; undefined if Node would throw it too. */
export function refusalOf(
  { bytes, words }: Interpreter,
  notice: number,
  detail: Pointer,
  isLoading: boolean,
): string | undefined {
  let what = TOO_LARGE[notice]
  if (notice === Notice.undefinedName) {
    const start = words[detail >> 2]!
    const name = bytes.toString('latin1', start, bytes.indexOf(0, start))
    if (ABSENT_GLOBALS.includes(name) && !(isLoading && TRIED_ON_LOAD.includes(name))) what = name
  }
  return what && `${what} is not available in the sandbox${ADVICE[what] ?? ''}`
}
