import {
  attemptLength,
  intentLength,
  outcomeLength,
  runLength,
  votesIn,
  votesLength,
  type Attempt,
} from '@psephos/core'
import type { Message } from './messages.js'

const MESSAGE_LENGTH = 500
const INTENT_LENGTH = 250
const OPENING_LENGTH = 150
const ATTEMPT_ID_LENGTH = 62
/** A committee, with its addresses and its seal. */
const EPOCH_LENGTH = 8192

/** About how many characters a message takes, without encoding it. */
export function roughLength(message: Message): number {
  return MESSAGE_LENGTH + contentsLength(message)
}

function contentsLength(message: Message): number {
  switch (message.type) {
    case 'attempt':
      return lengthOfAttempt(message.attempt)
    case 'finish':
      return message.contents ? lengthOfAttempt(message.contents) : 0
    case 'piece':
      return message.text.length
    case 'body':
      return lengthOfAttempt(message.body)
    case 'ask':
      return message.read.body.length
    case 'answer':
      return message.answer.type === 'body' ? message.answer.body.length : 0
    case 'vote':
      return message.openings.reduce(
        (length, { outcome }) => length + OPENING_LENGTH + outcomeLength(outcome),
        votesLength([message.vote]),
      )
    case 'decided':
      return votesLength(votesIn(message.certificate))
    case 'effects':
      return runLength(message.run) + INTENT_LENGTH * message.run.effects.length
    case 'receipt': {
      const { intent, opening, certificate } = message.receipt
      return intentLength(intent) + outcomeLength(opening.outcome) + votesLength(certificate.votes)
    }
    case 'list':
      return ATTEMPT_ID_LENGTH * message.attempts.length
    case 'blocks':
      return sumOfLengths(message.pieces.flatMap(({ chunks }) => chunks))
    case 'state':
      return sumOfLengths(message.page?.contents?.rows.flat() ?? [])
    case 'shards':
      return EPOCH_LENGTH * message.changes.length
    case 'welcome':
      return EPOCH_LENGTH * (message.changes.length + (message.genesis ? 1 : 0))
    default:
      return 0
  }
}

function lengthOfAttempt(attempt: Pick<Attempt, 'intents'>): number {
  return attemptLength(attempt) + INTENT_LENGTH * attempt.intents.length
}

function sumOfLengths(texts: readonly string[]): number {
  return texts.reduce((sum, text) => sum + text.length, 0)
}
