/** Runs one entry of a program, and turns whatever goes wrong in there into a failure. */
import { Fact, FAILED, TABLE_OPS } from '@psephos/contract/calls'
import { checkValue, decodeValue, encodeValue, type Descriptor } from '@psephos/core'
import { SANDBOX_LIMITS, type Host, type StopReason } from '../../engine/index.js'
import { located } from '../code/programs.js'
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

function factOf({ request, caller }: CallScope, input: GuestInput, op: number): string | undefined {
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
  }
}

/** Gives text that the guest wrote, which must be decoded before it is believed. */
export function runGuest(frame: Frame, input: GuestInput, answer: Answer = frame.scope.answer): string {
  const { scope, loaded } = frame
  const host: Host = (op, a, b) =>
    op >= Fact.name && op < TABLE_OPS ? factOf(scope, input, op) : answer(frame, op, a, b)
  const result = loaded.program.call(input.entry + input.args, host, scope.fuel)
  if (result.kind === 'returned' && result.output[0] !== FAILED) return result.output

  const place = (message: string, stack: string) =>
    located(
      `${loaded.manifest.name}: ${clip(message, RUNTIME_LIMITS.messageLength - 300)}`,
      stack.slice(0, STACK_LENGTH),
      loaded.map,
    )
  if (result.kind === 'stopped') {
    const [reason, advice] = STOPPED[result.reason]
    throw overLimit(reason, `${loaded.manifest.name} ${advice}`)
  }
  if (result.kind === 'threw') {
    const { name, message, stack } = result.error
    if (name === 'InvalidValue') throw new Failed('contract', 'INVALID_VALUE', place(message, stack))
    throw new Failed('contract', 'EXCEPTION', place(`${name}: ${message}`, stack))
  }
  const failure = decodeValue(result.output.slice(1))
  checkValue(FAILURE, failure)
  const [reason, message, data, stack] = failure as [string, string, string, string]
  throw new Failed('contract', reason, place(message, stack), canonical(data))
}

export function canonical(text: string): string {
  return encodeValue(decodeValue(text))
}
