import { codec, encodeEnvelope, LIMITS, sealedHeaderCodec } from '@psephos/core'
import { hex32 } from '@psephos/sdk/files'
import * as v from 'valibot'
import { VERSION } from '../version.js'
import type { Activity } from './activity.js'
import { blockPage, blocksPage } from './pages/blocks.js'
import { contractsPage, rebuilder, sourcesOf } from './pages/contracts.js'
import { feed, placeOf, rejectedPage, sealedPage } from './pages/lists.js'
import { votingRecord } from './pages/members.js'
import { readForSql } from './pages/sql.js'
import { keyPage, tablePage } from './pages/state.js'
import { transactionPage } from './pages/transaction.js'
import { mayFind, ownFeed, ownRejectedPage, ownSealedPage, ownTransactionPage, statusForUser } from './pages/users.js'
import type { Peers } from './peers.js'
import { read, readByAnyone, type Read } from './read.js'
import { search } from './search/index.js'
import type { Answers } from './shared/api.js'
import type { Source } from './source.js'

type Reads = {
  [Name in Exclude<keyof Answers, 'admission' | 'challenge' | 'sign-in' | 'sign-out'>]: Read<Answers[Name]>
}

const whole = v.pipe(v.string(), v.regex(/^\d{1,15}$/, 'expected a whole number'), v.transform(Number))
const place = v.optional(v.pipe(v.string(), v.regex(/^\d{1,15}\.\d{1,15}$/, 'expected the cursor of a page')))
const name = v.pipe(v.string(), v.regex(/^[\w$-]{1,200}$/, 'expected the name of a contract or a table'))
const text = (maxLength: number) => v.pipe(v.string(), v.maxLength(maxLength))
const key = text(4 * LIMITS.keyLength)

/** However many pages are open, the work is done once in each period. */
function shared<T>(periodMs: number, compute: () => Promise<T>): () => Promise<T> {
  let last: { untilMs: number; result: Promise<T> } | undefined
  return () => {
    if (!last || performance.now() > last.untilMs) last = { untilMs: performance.now() + periodMs, result: compute() }
    return last.result
  }
}

/** Every question that a page may ask, by name, and so all that says who may read what. */
export function readsOf(source: Source, activity: Activity, peers: Peers): Reads {
  const { replica, genesis } = source.options
  const explorers = shared(2000, source.options.explorers)
  const status = async () => ({ explorers: await explorers(), ...replica.status(), nowMs: Date.now() })
  const rebuild = rebuilder(source)
  return {
    network: readByAnyone({}, () => {
      const changes = encodeEnvelope(codec.list(sealedHeaderCodec), source.ledger.archive.epochs.changes)
      return { genesis, changes, version: VERSION }
    }),
    status: read<Record<never, never>, Answers['status']>({}, status, async () => statusForUser(await status())),
    overview: read(
      {},
      shared(250, async () => ({ samples: activity.samples, feed: await feed(source, activity) })),
      async (_, user) => ({ samples: [], feed: await ownFeed(source, activity, user) }),
    ),
    transaction: read(
      { id: hex32 },
      ({ id }) => transactionPage(source, activity, peers, id),
      ({ id }, user) => ownTransactionPage(source, activity, peers, id, user),
    ),
    transactions: read(
      { from: place, caller: v.optional(text(200)) },
      ({ from, caller }) => sealedPage(source, placeOf(from), caller),
      ({ from, caller }, user) => ownSealedPage(source, placeOf(from), caller, user),
    ),
    rejections: read(
      { from: v.optional(whole) },
      ({ from }) => rejectedPage(source, from),
      ({ from }, user) => ownRejectedPage(source, from, user),
    ),
    blocks: read({ from: v.optional(whole) }, ({ from }) => blocksPage(source, from)),
    block: read({ height: whole, from: v.optional(whole) }, ({ height, from }) => blockPage(source, height, from)),
    contracts: readByAnyone({}, () => contractsPage(source)),
    sources: read({ code: hex32 }, ({ code }) => sourcesOf(source, code)),
    rebuild: read({ code: hex32 }, ({ code }) => rebuild(code)),
    table: readByAnyone(
      { contract: name, table: name, prefix: v.optional(key), after: v.optional(key) },
      (question, reader) => tablePage(source, reader, question),
    ),
    key: readByAnyone({ contract: name, table: name, key, from: place }, (question, reader) =>
      keyPage(source, reader, question, placeOf(question.from)),
    ),
    votes: read({}, () => votingRecord(source)),
    search: read(
      { text: key },
      ({ text }) => search(source, activity, text),
      ({ text }, user) => search(source, activity, text, (match) => mayFind(source, activity, user, text, match)),
    ),
    sql: readByAnyone(
      { method: v.picklist(['manifest', 'rows', 'scan']), args: text(LIMITS.argumentsLength), at: v.optional(whole) },
      (question, reader) => readForSql(source, reader, question),
    ),
    query: readByAnyone({ contract: name, method: text(200), args: text(LIMITS.argumentsLength) }, (call, reader) =>
      source.query(reader, call.contract, call.method, call.args),
    ),
  }
}
