/** The console runs SQL in the browser. The node only reads rows for it, as it would for that user's own SDK. */
import { decodeEnvelope, encode, LEDGER } from '@psephos/core'
import { SNAPSHOT, type Answer, type Principal } from '@psephos/protocol'
import type { Answers } from '../shared/api.js'
import type { Source } from '../source.js'

export async function readForSql(
  { ledger, services }: Source,
  caller: Principal,
  { method, args, at }: { method: string; args: string; at?: number | undefined },
): Promise<Answers['sql']> {
  const { height: last, throughUs: timeUs } = ledger.archive.sealed
  const height = at ?? last
  if (height > last)
    return { height, refusal: { code: 'invalid', message: `there is no block ${height} yet`, path: 'at' } }
  const body = encode(SNAPSHOT.question, { height, call: { contract: LEDGER, method, args } })
  const answer = await new Promise<Answer>((reply) =>
    services[SNAPSHOT.name]!({ body, caller, key: ledger.key, timeUs, ledger }, reply),
  )
  return answer.type === 'error'
    ? { height, refusal: answer }
    : { height, outcome: decodeEnvelope(SNAPSHOT.answer, answer.body) }
}
