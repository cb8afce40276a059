/** The promise that was broken. */
export type Check =
  | 'serial-replay'
  | 'serializable'
  | 'snapshot'
  | 'dirty-read'
  | 'both-certificates'
  | 'double-vote'
  | 'lock'
  | 'one-chain'
  | 'acknowledged'
  | 'refused'
  | 'rule'
  | 'authority'
  | 'alone'
  | 'caps'
  | 'forgery'
  | 'service'
  | 'freshness'
  | 'secrecy'
  | 'time'
  | 'damage'
  | 'jobs'
  | 'atomicity'
  | 'one-order'
  | 'span'
  | 'progress'
  | 'crash'

export class Violation extends Error {
  constructor(
    readonly check: Check,
    message: string,
  ) {
    super(message)
  }
}
