import { codec, encodeEnvelope, LIMITS, sealedHeaderCodec } from '@psephos/core'
import type { Principal } from '@psephos/protocol'
import { checkShape, hex32 } from '@psephos/sdk/files'
import * as v from 'valibot'
import { VERSION } from '../version.js'
import type { Activity } from './activity.js'
import { blockPage, blocksPage } from './pages/blocks.js'
import { contractsPage, sourcesOf } from './pages/contracts.js'
import { feed, placeOf, rejectedPage, sealedPage } from './pages/lists.js'
import { votingRecord } from './pages/members.js'
import { keyPage, tablePage } from './pages/state.js'
import { transactionPage } from './pages/transaction.js'
import { search } from './search/index.js'
import type { Answers } from './shared/api.js'
import type { Source } from './source.js'

type Read<Answer> = (question: unknown, reader: Principal) => Answer | Promise<Answer>
type Reads = {
  [Name in Exclude<keyof Answers, 'admission' | 'challenge' | 'sign-in' | 'sign-out'>]: Read<Answers[Name]>
}

const whole = v.pipe(v.string(), v.regex(/^\d{1,15}$/, 'expected a whole number'), v.transform(Number))
const place = v.optional(v.pipe(v.string(), v.regex(/^\d{1,15}\.\d{1,15}$/, 'expected the cursor of a page')))
const name = v.pipe(v.string(), v.regex(/^[\w$-]{1,200}$/, 'expected the name of a contract or a table'))
const text = (maxLength: number) => v.pipe(v.string(), v.maxLength(maxLength))
const key = text(4 * LIMITS.keyLength)

function read<Fields extends v.ObjectEntries, Answer>(
  fields: Fields,
  answer: (question: v.InferOutput<v.ObjectSchema<Fields, undefined>>, reader: Principal) => Answer | Promise<Answer>,
): Read<Answer> {
  const schema = v.object(fields)
  return (question, reader) => answer(checkShape(schema, question, 'the request'), reader)
}

/** However many pages are open, the work is done once in each period. */
function shared<T>(periodMs: number, compute: () => Promise<T>): () => Promise<T> {
  let last: { untilMs: number; result: Promise<T> } | undefined
  return () => {
    if (!last || performance.now() > last.untilMs) last = { untilMs: performance.now() + periodMs, result: compute() }
    return last.result
  }
}

/** Every question that a page may ask, by name. */
export function readsOf(source: Source, activity: Activity): Reads {
  const { replica, genesis } = source.options
  return {
    network: () => {
      const changes = encodeEnvelope(codec.list(sealedHeaderCodec), source.ledger.archive.epochs.changes)
      return { genesis, changes, version: VERSION }
    },
    status: () => ({ ...replica.status(), nowMs: Date.now() }),
    overview: shared(250, async () => ({ samples: activity.samples, feed: await feed(source, activity) })),
    transaction: read({ id: hex32 }, ({ id }) => transactionPage(source, activity, id)),
    transactions: read({ from: place, caller: v.optional(text(200)) }, ({ from, caller }) =>
      sealedPage(source, placeOf(from), caller),
    ),
    rejections: read({ from: v.optional(whole) }, ({ from }) => rejectedPage(source, from)),
    blocks: read({ from: v.optional(whole) }, ({ from }) => blocksPage(source, from)),
    block: read({ height: whole, from: v.optional(whole) }, ({ height, from }) => blockPage(source, height, from)),
    contracts: () => contractsPage(source),
    sources: read({ code: hex32 }, ({ code }) => sourcesOf(source, code)),
    table: read({ contract: name, table: name, prefix: v.optional(key), after: v.optional(key) }, (question) =>
      tablePage(source, question),
    ),
    key: read({ contract: name, table: name, key, from: place }, (question) =>
      keyPage(source, question, placeOf(question.from)),
    ),
    votes: () => votingRecord(source),
    search: read({ text: key }, ({ text }) => search(source, activity, text)),
    query: read({ contract: name, method: text(200), args: text(LIMITS.argumentsLength) }, (call, reader) =>
      source.query(reader, call.contract, call.method, call.args),
    ),
  }
}
