import { argumentsLength, LIMITS, type Call } from '@psephos/core'
import { encodeValue, InvalidValue } from '@psephos/core/values'
import { invalidArgument, PsephosError } from '../error.js'
import { tooLarge } from './errors.js'
import type { PreparedCall } from './types.js'

/** Runs a step that encodes what the user gave. */
export function faithfully<T>(what: string, step: () => T): T {
  try {
    return step()
  } catch (error) {
    if (!(error instanceof InvalidValue)) throw error
    throw new PsephosError('INVALID_ARGUMENT', `${what}: ${error.message}`, { path: error.path })
  }
}

export function checkName(path: string, name: unknown): asserts name is string {
  if (typeof name !== 'string' || name.length > 200) throw invalidArgument(path, 'expected a name')
}

export function checkHeight(path: string, height: unknown): asserts height is number {
  if (!Number.isSafeInteger(height) || (height as number) < 0) throw invalidArgument(path, "expected a block's height")
}

export function encodeCall({ contract, method, args = {} }: PreparedCall): Call {
  return { contract, method, args: faithfully(`${contract}.${method}`, () => encodeValue(args)) }
}

export function checkLength(calls: readonly Call[]): void {
  if (argumentsLength(calls) > LIMITS.argumentsLength) throw tooLarge(argumentsLength(calls))
}

export function encodeBatch(calls: readonly PreparedCall[]): Call[] {
  if (!Array.isArray(calls) || calls.length === 0) throw invalidArgument('calls', 'expected one or more calls')
  if (calls.length > LIMITS.calls) {
    const message = `a batch holds at most ${LIMITS.calls} calls, and this has ${calls.length}: split it`
    throw new PsephosError('LIMIT_EXCEEDED', message)
  }
  return calls.map((call: PreparedCall, index) => {
    if (typeof call?.contract !== 'string') {
      const problem = 'expected method.prepare(args); calling method(args) sends it on its own, outside the batch'
      throw invalidArgument(`calls[${index}]`, problem)
    }
    if (call.shard !== undefined) checkName(`calls[${index}].shard`, call.shard)
    checkName(`calls[${index}].contract`, call.contract)
    checkName(`calls[${index}].method`, call.method)
    return encodeCall(call)
  })
}

/** A misspelt `idempotencyKey` would otherwise pay twice, with nothing said. */
export function checkOptions(options: object, known: readonly string[]): void {
  if (typeof options !== 'object' || options === null) {
    throw invalidArgument('options', `expected an object, with any of: ${known.join(', ')}`)
  }
  for (const name in options) {
    if (known.includes(name) || options[name as keyof object] === undefined) continue
    throw invalidArgument(name, `no such option here; the options are: ${known.join(', ')}`)
  }
}
