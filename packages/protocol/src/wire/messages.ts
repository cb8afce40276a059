import {
  attemptCodec,
  attemptIdCodec,
  certificateCodec,
  codec,
  commitReceiptCodec,
  decodeEnvelope,
  encode,
  encodeEnvelope,
  equivocationCodec,
  genesisCodec,
  hash,
  LIMITS,
  openingCodec,
  runCodec,
  sealCodec,
  sealedHeaderCodec,
  signed,
  voteCodec,
  userKeyCodec,
  votesCodec,
  type Hash,
  type Hex,
  type Infer,
} from '@psephos/core'

import { bodyCodec } from './body.js'

const { boolean, hash32, hex32, integer, list, literal, nullable, optional, record, text, tuple, union } = codec

const readCodec = record({
  caller: userKeyCodec,
  nonce: text(43),
  deadlineUs: integer,
  /** `query`, or one of the node's read services. */
  topic: text(64),
  body: text(LIMITS.questionLength),
  /** The hash of the grant that it is asked under. A list of contracts narrows the answer, so no relay may swap it. */
  grant: optional(hash32),
})
/** A signed question. It leaves nothing on the ledger. */
export type Read = Infer<typeof readCodec>

export function hashRead(network: Hex, read: Read): Hash {
  return hash(`read ${network}${encode(readCodec, read)}`)
}

const answerCodec = union({
  /** `basis` hashes the versions that were read, so that equal answers from unequal states do not match. */
  body: { body: text(), basis: text(43) },
  error: { code: text(64), message: text(), path: text() },
})
export type Answer = Infer<typeof answerCodec>

export function hashAnswer(answer: Answer): Hash {
  return hash(`answer ${encode(answerCodec, answer)}`)
}

const entryCodec = signed('logged', 'unlocked')
/** What a replica has logged, and the view that it is in. */
export type Entry = Infer<typeof entryCodec>
const entriesCodec = list(entryCodec, LIMITS.members)

/** What is behind a lock, after view 0. */
export const preparesCodec = optional(list(signed('prepare'), LIMITS.members))

/** With a strict commit come the votes that met its rule, so that whoever forms the certificate has them. */
const logEntryCodec = record({ entry: entryCodec, votes: votesCodec })
export type LogEntry = Infer<typeof logEntryCodec>

const blockPieceCodec = record({ block: sealedHeaderCodec, firstChunk: integer, chunks: list(text()) })
export type BlockPiece = Infer<typeof blockPieceCodec>

const statePageCodec = record({
  digest: hash32,
  contents: nullable(
    record({ block: sealedHeaderCodec, rows: list(tuple(text(), text())), isLast: boolean, stateHash: integer }),
  ),
})

const refusalCodec = literal(
  'malformed',
  'signature',
  'too-large',
  'ahead',
  'overloaded',
  'rate',
  'not-ready',
  'stale',
  'no-body',
)
export type Refusal = Infer<typeof refusalCodec>
/** For a refusal whose cause soon passes. */
export const RETRY_AFTER_MS = 100

/** The changes of membership in one message to another shard. */
export const CHANGES_AT_ONCE = 8

const messageCodec = union({
  // Keeping in touch
  hello: { network: hex32, epoch: nullable(integer), challenge: text(43) },
  /** With no time from an observer, or a member that is starting. */
  welcome: { time: nullable(signed('time')), genesis: nullable(genesisCodec), changes: list(sealedHeaderCodec) },
  heartbeat: {
    /** What the machine's clock reads. */
    clockUs: integer,
    /** The replica's time, once it has one. */
    timeUs: nullable(integer),
    /** The members whose clocks it has seen ahead of its own, and by how much. */
    ahead: list(tuple(hex32, integer), LIMITS.members),
    closedUs: integer,
    sealedUs: integer,
    voting: boolean,
    report: nullable(signed('report')),
  },
  greetMe: {},
  greet: { yourLastReport: nullable(signed('report')), isSure: optional(boolean) },
  /** Not a vote. `about` is an attempt id, a read's hash, or empty for a whole frame. `named` are the intents at fault. */
  refused: {
    about: text(2048),
    why: refusalCodec,
    detail: text(500),
    retryAfterMs: integer,
    named: optional(list(integer, LIMITS.bundleSize)),
  },

  // Voting
  attempt: { attempt: attemptCodec },
  /** For the driver, a commit vote comes with each intent's opening. */
  vote: { vote: voteCodec, openings: list(openingCodec, LIMITS.bundleSize) },
  /** Between members: a plain or conditional commit vote. It is never shown to others, so the link vouches for it. */
  promise: { attempt: attemptIdCodec, digest: hash32 },
  decided: { certificate: certificateCodec },
  /** For the driver of `attempt`: the receipt of one of its transactions, or of the one whose marker it met. */
  receipt: { attempt: attemptIdCodec, receipt: commitReceiptCodec },
  absent: { attempt: attemptIdCodec, absent: signed('absent') },

  // Bodies ahead
  /** Some of the text of a body that has `length` characters in all. */
  piece: { body: hash32, length: integer, from: integer, text: text() },
  uploaded: { body: hash32, length: integer },
  /** Asks a member to fetch a body from `holder` if it lacks it, and to say when it has it. */
  seekBody: { body: hash32, holder: hex32 },
  fetchBody: { body: hash32 },
  body: { body: bodyCodec },
  holding: { body: hash32 },
  /** An attempt of intents that are held. Each part is a body, an index in it, and a count. */
  stamp: {
    parts: list(tuple(hash32, integer, integer), LIMITS.bundleSize),
    epoch: integer,
    byDriver: signed('attempt'),
  },

  // Recovery
  held: { attempt: attemptIdCodec, by: attemptIdCodec },
  finish: { attempt: attemptIdCodec, contents: nullable(attemptCodec) },
  log: {
    attempt: attemptIdCodec,
    digest: nullable(hash32),
    strict: boolean,
    votes: votesCodec,
    byDriver: nullable(signed('decide')),
    prepares: preparesCodec,
  },
  logged: { logged: logEntryCodec },
  /** The votes are those that a strict commit needs. */
  prepared: { prepare: signed('prepare'), votes: votesCodec },
  /** With locks, the votes are for a leader that finds none. */
  invoke: { attempt: attemptIdCodec, entries: entriesCodec, votes: optional(votesCodec) },
  elect: { logged: logEntryCodec, prepares: preparesCodec },
  propose: {
    attempt: attemptIdCodec,
    view: integer,
    entries: entriesCodec,
    votes: votesCodec,
    prepares: preparesCodec,
  },
  fetch: { attempt: attemptIdCodec },
  effects: { run: runCodec },
  equivocated: { proof: equivocationCodec },

  // Between shards
  /** From a replica of `network`: its seal, the latest epochs that it knows of other shards, and some that were lacking. */
  shards: {
    network: hex32,
    sealedUs: integer,
    known: list(tuple(hex32, integer), LIMITS.linkedShards),
    changes: list(tuple(hex32, sealedHeaderCodec), CHANGES_AT_ONCE),
  },
  ended: { ended: signed('ended') },

  // Sealing
  fetchList: { windowUs: integer },
  list: { attempts: list(attemptIdCodec) },
  seal: { signature: signed('seal') },
  /** The running hash of the sender's state after that block. */
  stateHash: { height: integer, hash: integer },
  sync: { height: integer, chunk: integer },
  blocks: { pieces: list(blockPieceCodec), seal: nullable(sealCodec), more: boolean },
  /** The block that was asked for is not here any more. */
  pruned: { height: integer },

  // Snapshots
  askState: { throughUs: integer, from: text(LIMITS.keyLength + 1), withRows: boolean },
  /** With no page if this member does not have the state as of that time. */
  state: { throughUs: integer, from: text(), sealedUs: integer, page: nullable(statePageCodec) },

  // Reads
  /** With a grant, its driver signs in the caller's place. */
  ask: { read: readCodec, byCaller: signed('read'), epoch: integer, timeUs: integer, grant: optional(signed('grant')) },
  answer: { answer: answerCodec, byMember: signed('answer') },
})

export type Message = Infer<typeof messageCodec>
export type MessageOf<Type extends Message['type']> = Extract<Message, { type: Type }>

const frameCodec = list(messageCodec)

export function encodeFrame(messages: readonly Message[]): string {
  return encodeEnvelope(frameCodec, messages)
}

/** @throws Malformed */
export function decodeFrame(frame: string): readonly Message[] {
  return decodeEnvelope(frameCodec, frame)
}
