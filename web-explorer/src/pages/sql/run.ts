/** Loaded when the first statement is run, with SQLite. */
import { decodeValue, encodeValue } from '@psephos/core'
import type { SqlResult } from '@psephos/sdk'
import { errorOfAnswer } from '@psephos/sdk/calls/errors'
import { errorOfOutcome } from '@psephos/sdk/receipts/outcome'
import { runOnReads } from '@psephos/sdk/sql'
import { toCsv, toPlainResult } from '@psephos/sdk/sql/export'
import { ask } from '../../node/ask.js'

export interface Ran {
  result: SqlResult
  /** Undefined if it named no table. */
  height: number | undefined
  csv(): string
  json(): SqlResult
}

/** Every read is of one block: `at`, or the last that this node had sealed at the first. */
export async function runStatement(text: string, at: string | undefined, signal: AbortSignal): Promise<Ran> {
  let height: Promise<number> | undefined
  async function read(method: string, args: object): Promise<unknown> {
    const asking = (at: string | undefined) => ask('sql', { method, args: encodeValue(args), at })
    const answer = height ? height.then((height) => asking(`${height}`)) : asking(at)
    height ??= answer.then(({ height }) => height)
    height.catch(() => {})
    const { outcome, refusal } = await answer
    if (refusal) throw errorOfAnswer(refusal)
    if (outcome!.type !== 'returned') throw errorOfOutcome(outcome!)
    return decodeValue(outcome!.results[0]!)
  }
  const result = await runOnReads(read, text, signal)
  return { result, height: await height, csv: () => toCsv(result), json: () => toPlainResult(result) }
}
