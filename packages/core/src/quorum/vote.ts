import { hash, type Hash, type Hex } from '../crypto/hash.js'
import {
  encode,
  hash32,
  hex32,
  integer,
  list,
  Malformed,
  optional,
  record,
  text,
  union,
  type Codec,
  type Infer,
} from '../encoding/codec.js'
import { isSpanning, type AttemptId } from '../ledger/attempt-id.js'
import { LIMITS } from '../limits.js'
import type { Signed } from '../signing/batch.js'
import { signed, type Tables } from '../signing/envelope.js'
import { abortReasonCodec, type StatementOf } from '../signing/statement.js'
import { membershipCodec, type Membership } from './committee.js'
import { ruleCodec, ruleLength } from './rule.js'

const noteCodec = union({
  rule: { index: integer, salt: hash32, rule: ruleCodec },
  objection: {
    index: integer,
    salt: hash32,
    reason: abortReasonCodec,
    detail: text(LIMITS.reasonLength),
    path: text(LIMITS.keyLength),
  },
})
/** What a vote on a bundle says of one intent. Only its hash is signed, so it can be left out for those who may not see it. */
export type Note = Infer<typeof noteCodec>
export const notesCodec = list(noteCodec, LIMITS.bundleSize)

export type VoteStatement = StatementOf<'commit' | 'abort'>
export type Vote = Signed<'commit' | 'abort'> & {
  notes?: readonly Note[] | undefined
  /** Outside the shard that cast it: that shard's genesis hash, which the signature is checked under. */
  shard?: Hex | undefined
  /** On the first of a guest's commit quorum: that guest's committee, whose hash is in the attempt's id. */
  roster?: Membership | undefined
}

/** No other caller in the bundle knows the intent's nonce, so none can guess a note from its hash. */
export function noteSalt(attempt: AttemptId, nonce: string): Hash {
  return hash(`note-salt ${attempt}${nonce}`)
}

export function nameNote(note: Note): [index: number, hash: Hash] {
  return [note.index, hash(`note ${encode(noteCodec, note)}`)]
}

export function noteLength(note: Note): number {
  return 100 + (note.type === 'rule' ? ruleLength(note.rule) : note.detail.length + note.path.length)
}

const signedVoteCodec = signed('commit', 'abort')
const abroadCodec = record({ shard: hex32, roster: optional(membershipCodec) })
const withNotesCodec = record({ vote: signedVoteCodec, notes: notesCodec, abroad: optional(abroadCodec) })

/** Reading checks each note against the hash that was signed. */
export const voteCodec: Codec<Vote, Tables> = {
  write(vote, tables) {
    const { notes = [], shard, roster } = vote
    if (notes.length === 0 && !shard) return signedVoteCodec.write(vote, tables)
    return withNotesCodec.write({ vote, notes, abroad: shard ? { shard, roster } : undefined }, tables)
  },
  read(json, tables) {
    if (!Array.isArray(json)) return signedVoteCodec.read(json, tables)
    const { vote, notes, abroad } = withNotesCodec.read(json, tables)
    const named = new Map(vote.statement.named)
    const isSigned = (note: Note): boolean => named.get(note.index) === nameNote(note)[1] && named.delete(note.index)
    if (notes.reduce((length, note) => length + noteLength(note), 0) <= LIMITS.notesLength && notes.every(isSigned))
      return { ...vote, notes, ...abroad }
    throw new Malformed(`expected the notes that the vote names, of at most ${LIMITS.notesLength} characters`)
  },
}
export const votesCodec = list(voteCodec, LIMITS.members * LIMITS.spanShards)

/** Such a vote never forms a fast commit. */
export function isStrict({ attempt, rule, named }: StatementOf<'commit'>): boolean {
  return rule !== null || named !== undefined || isSpanning(attempt)
}

/** A vote as another shard may see it: with no reason, and with its rules only for home, which must check them. */
export function voteAbroad({ statement, index, signature, notes }: Vote, shard: Hex, isForHome: boolean): Vote {
  return { statement, index, signature, shard, notes: notes?.filter(({ type }) => isForHome && type === 'rule') }
}

/** Those that one other shard cast, as they are there. With no shard, this one's own. */
export function votesOf(votes: readonly Vote[], shard?: Hex): readonly Vote[] {
  if (!shard) return votes.some((vote) => vote.shard) ? votes.filter((vote) => !vote.shard) : votes
  return votes.flatMap((vote) => (vote.shard === shard ? { ...vote, shard: undefined, roster: undefined } : []))
}

/** What a vote says of one of its attempt's intents, as it would be put if that were the only one. */
export function statementOn({ statement, notes }: Pick<Vote, 'statement' | 'notes'>, index = 0): VoteStatement {
  const { named, ...alone } = statement
  if (!named?.some(([other]) => other === index)) return alone
  const note = notes?.find((other) => other.index === index)
  if (alone.type === 'commit') return note?.type === 'rule' ? { ...alone, rule: note.rule } : alone
  const { reason, detail, path } =
    note?.type === 'objection' ? note : ({ reason: 'withheld', detail: '', path: '' } as const)
  return { ...alone, reason, detail, path }
}

/** With no index, for someone who may see no intent's notes. */
export function withNoteOn({ statement, index: leaf, signature, notes }: Vote, index?: number): Vote {
  return { statement, index: leaf, signature, notes: notes?.filter((note) => note.index === index) }
}

/** Whether it is a member's objection by its own policy. */
export function isRejection(vote: Vote, index?: number): boolean {
  const statement = statementOn(vote, index)
  return statement.type === 'abort' && statement.reason === 'policy'
}

/** How much text their signers chose to put in these votes. */
export function votesLength(votes: readonly Vote[]): number {
  let length = 0
  for (const { statement, notes = [], roster } of votes) {
    length += 150 * (roster?.members.length ?? 0)
    length += statement.type === 'commit' ? ruleLength(statement.rule) : statement.detail.length + statement.path.length
    length += notes.reduce((sum, note) => sum + noteLength(note), 50 * (statement.named?.length ?? 0))
  }
  return length
}
