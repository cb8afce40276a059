import { isOverseer } from '@psephos/core'
import type { Principal } from '@psephos/protocol'
import { checkShape } from '@psephos/sdk/files'
import * as v from 'valibot'

export class Forbidden extends Error {
  constructor({ id }: Principal) {
    super(`${id} may not read this: it is for officers and auditors`)
  }
}

declare const guarded: unique symbol

/** Only `read` makes one, so no question can be served that has not passed its check. */
export type Read<Answer> = ((question: unknown, reader: Principal) => Answer | Promise<Answer>) & { [guarded]: true }

type Answering<Fields extends v.ObjectEntries, Answer> = (
  question: v.InferOutput<v.ObjectSchema<Fields, undefined>>,
  reader: Principal,
) => Answer | Promise<Answer>

/**
 * One question of the explorer's API. It is for overseers alone, unless it has an answer for other users too.
 * @param answerUser Must show no more than the SDK would show that user.
 */
export function read<Fields extends v.ObjectEntries, Answer>(
  fields: Fields,
  answerOverseer: Answering<Fields, Answer>,
  answerUser?: Answering<Fields, NoInfer<Answer>>,
): Read<Answer> {
  const schema = v.object(fields)
  return ((question: unknown, reader: Principal) => {
    const answer = isOverseer(reader) ? answerOverseer : answerUser
    if (!answer) throw new Forbidden(reader)
    return answer(checkShape(schema, question, 'the request'), reader)
  }) as Read<Answer>
}

/** For an answer that every user may have whole, or that applies the reader's read rules itself. */
export function readByAnyone<Fields extends v.ObjectEntries, Answer>(
  fields: Fields,
  answer: Answering<Fields, Answer>,
): Read<Answer> {
  return read(fields, answer, answer)
}
