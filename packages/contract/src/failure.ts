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

/** Ends the running call with what `work` returns or throws. In the sandbox, it does not return. */
export type End = (work: () => string) => void

let end = (globalThis as { __psephos?: { end: End } }).__psephos?.end
/** Until the guest runtime has started, a failure is an error in loading. */
let report = (failure: Failure): string => {
  throw failure
}

export function endFailuresBy(ending: End, reporting: typeof report): void {
  end = ending
  report = reporting
}

/** The failure is made inside `end`, so that not even a reason or data that is wrong gives `catch` a turn. */
export function raise(reason: string, data?: unknown, message?: string): never {
  end?.(() => report(new Failure(reason, data, message)))
  throw new Failure(reason, data, message)
}

/**
 * Ends the transaction at once, with no writes: no `catch` or `finally` runs. The caller gets `CONTRACT_FAILED`, with
 * this `reason` and `data`.
 */
export function fail(reason: string, data?: unknown): never {
  return raise(reason, data)
}
