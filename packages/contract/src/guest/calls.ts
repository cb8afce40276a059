/**
 * How the replica and the code in its sandbox talk. Both sides import this file.
 *
 * A call's input is its entry's digit and then its arguments, as value text. An answer, in either direction, is value
 * text, or `FAILED` and then the JSON of `[reason, message, data]`, with `data` as value text. The guest adds the stack
 * to those.
 */
export const Entry = { describe: 0, run: 1, allow: 2, init: 3, migrate: 4, require: 5, vote: 6, upgrade: 7 } as const

/** As the argument of `describe`, it asks for the stack on which the definition was made. */
export const ORIGIN = 1

export const FAILED = '!'

/**
 * Added to an operation, these have the engine turn values into value text and back, which is slow in the sandbox. It
 * hands a value that is not plain data to the guest's `print`, and an answer that has `FAILED` to its `refuse`.
 */
export const Form = {
  a: 1 << 27,
  b: 1 << 28,
  answer: 1 << 29,
  /** The answer is `a`, and the replica is not asked. */
  echo: 1 << 30,
} as const
export const FORMS = Form.a | Form.b | Form.answer | Form.echo

/**
 * What the guest may ask about its call. Each answer is a bare string: in the sandbox, asking for what is used costs
 * far less than parsing all of it from JSON.
 */
export const Fact = {
  name: 16,
  id: 17,
  now: 18,
  via: 19,
  callerId: 20,
  callerMember: 21,
  callerRoles: 22,
  contract: 23,
  member: 24,
  origin: 25,
  scheduledBy: 26,
} as const

/** What else the guest asks for. The two strings that go with each are in the comment. */
export const Op = {
  /** name, data */
  emit: 0,
  /** name, [data, to] */
  emitTo: 1,
  /** id */
  user: 2,
  /** [contract, name], args */
  call: 3,
  query: 4,
  /** contract, table. Gives `[number, kind]`. */
  openTable: 5,
  settings: 6,
  events: 7,
  writes: 8,
  /** the position in `writes` */
  before: 9,
  after: 10,
  /** name, argument */
  system: 11,
  /** As `call` and `query`. */
  callAsSelf: 12,
  queryAsSelf: 13,
  /** [time, method], args. Gives the job's id. */
  schedule: 14,
  /** the job's id */
  cancel: 15,
  shard: 27,
  linked: 28,
  /** [shard, contract, method], args. Gives the linked call. */
  claim: 29,
} as const

/** An operation on a table is `TABLE_OPS * (1 + its number) + verb`. A contract's own are numbered in order of name. */
export const TABLE_OPS = 32

export function isFact(op: number): boolean {
  return op >= Fact.name && op <= Fact.scheduledBy
}

/** Each goes with a key and perhaps a value; `scan` with its options and perhaps an index's name. */
export const Verb = { get: 0, has: 1, scan: 2, put: 3, delete: 4, add: 5 } as const

/** Added to a verb whose key is a string, which then goes bare and not as value text. */
export const BARE_KEY = 8
