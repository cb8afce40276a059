/** A failure that a contract means, as opposed to a bug in it. */
export class Failure extends Error {
  constructor(
    readonly reason: string,
    readonly data?: unknown,
    message = reason,
  ) {
    super(message)
  }
}

/** Ends the transaction with no writes. The caller gets `CONTRACT_FAILED`, with this `reason` and `data`. */
export function fail(reason: string, data?: unknown): never {
  throw new Failure(reason, data)
}
