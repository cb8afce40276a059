/** Runs one entry of a program, and turns whatever goes wrong in there into a failure. */
import { Fact, FAILED, isFact } from '@psephos/contract/calls'
import { checkValue, decodeValue, encodeValue, isBuiltIn, type Descriptor } from '@psephos/core'
import { locate } from '../../build/locate.js'
import {
  EngineOp,
  SANDBOX_LIMITS,
  Traced,
  type CallResult,
  type Host,
  type Location,
  type StopReason,
} from '../../engine/index.js'
import { located, type Loaded } from '../code/programs.js'
import { clip, Failed, overLimit } from '../failed.js'
import { RUNTIME_LIMITS } from '../limits.js'
import type { Answer, Frame, CallScope } from './scope.js'

export interface GuestInput {
  readonly entry: number
  /** Value text. */
  readonly args: string
  readonly id: string
  readonly via: string | undefined
  readonly name?: string
  readonly contract?: string
  readonly member?: string
}

const STOPPED: Record<StopReason, [reason: string, advice: string]> = {
  fuel: ['OUT_OF_FUEL', "used up the transaction's fuel; look for a long loop"],
  memory: ['OUT_OF_MEMORY', `needed more than ${SANDBOX_LIMITS.memoryBytes} bytes of memory`],
  depth: ['TOO_DEEP', `recursed too deeply, or nested more than ${SANDBOX_LIMITS.nestedCalls} calls`],
}

const FAILURE: Descriptor = { type: 'array', of: { type: 'string' }, min: 4, max: 4 }
const STACK_LENGTH = 10_000

function factOf(
  { request, caller, origin, scheduledBy }: CallScope,
  input: GuestInput,
  op: number,
): string | undefined {
  switch (op) {
    case Fact.name:
      return input.name
    case Fact.id:
      return input.id
    case Fact.now:
      return `${request.timeMs}`
    case Fact.via:
      return input.via
    case Fact.callerId:
      return caller.id
    case Fact.callerMember:
      return caller.member
    case Fact.callerRoles:
      return encodeValue(caller.roles)
    case Fact.contract:
      return input.contract
    case Fact.member:
      return input.member
    case Fact.origin:
      return origin
    case Fact.scheduledBy:
      return scheduledBy
  }
}

function framesOf({ program, map }: Loaded, stack: string): Location[] {
  return program.framesOf?.(stack) ?? locate(stack.slice(0, STACK_LENGTH), map)
}

/** A built-in contract's frames are of no use to its caller. */
function unwound(failed: Failed, { manifest: { name } }: Loaded, frames: readonly Location[]): Failed {
  return isBuiltIn(name) ? failed : failed.unwinds(name, frames)
}

function call(frame: Frame, input: GuestInput, answer: Answer): CallResult {
  const { scope, loaded } = frame
  const host: Host = (op, a, b) => {
    if (isFact(op)) return factOf(scope, input, op)
    try {
      return op === EngineOp.log ? undefined : answer(frame, op, a, b)
    } catch (error) {
      throw error instanceof Failed ? new Traced(error) : error
    }
  }
  const text = input.entry + input.args
  try {
    return loaded.program.call(
      text,
      scope.request.transcript?.watch(loaded, text, host) ?? host,
      frame.fuel ?? scope.fuel,
    )
  } catch (thrown) {
    throw thrown instanceof Traced ? unwound(thrown.error as Failed, loaded, framesOf(loaded, thrown.stack)) : thrown
  }
}

/** Gives text that the guest wrote, which must be decoded before it is believed. */
export function runGuest(frame: Frame, input: GuestInput, answer: Answer = frame.scope.answer): string {
  const { loaded } = frame
  const result = call(frame, input, answer)
  if (result.kind === 'returned' && result.output[0] !== FAILED) return result.output

  const failed = (reason: string, message: string, stack: string, data?: string): Failed => {
    const frames = framesOf(loaded, stack)
    const text = located(`${loaded.manifest.name}: ${clip(message, RUNTIME_LIMITS.messageLength - 300)}`, frames)
    return unwound(new Failed('contract', reason, text, data), loaded, frames)
  }
  if (result.kind === 'stopped') {
    const [reason, advice] = STOPPED[result.reason]
    if (frame.fuel && result.reason === 'fuel') throw overLimit(reason, 'upgrade used up the fuel that one row has')
    throw overLimit(reason, `${loaded.manifest.name} ${advice}`)
  }
  if (result.kind === 'threw') {
    const { name, message, stack } = result.error
    if (name === 'InvalidValue') throw failed('INVALID_VALUE', message, stack)
    throw failed('EXCEPTION', `${name}: ${message}`, stack)
  }
  const failure = decodeValue(result.output.slice(1))
  checkValue(FAILURE, failure)
  const [reason, message, data, stack] = failure as [string, string, string, string]
  throw failed(reason, message, stack, canonical(data))
}

export function canonical(text: string): string {
  return encodeValue(decodeValue(text))
}
