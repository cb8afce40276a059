import { connect, loadKey, PsephosError, type ErrorCode, type Ledger } from 'psephos'

/** The line that `psephos dev --json` prints. */
export interface DevNetwork {
  profile: string
  keys: string
  nodes: { member: string; dir: string }[]
}

/** As `alice`, `bob`, `carol`, `auditor` or `officer-N`. */
export async function connectAs({ profile, keys }: DevNetwork, user: string): Promise<Ledger> {
  return connect({ profile, signer: await loadKey(`${keys}/${user}.key`) })
}

/** The error of a call that is meant to fail with `code`. */
export async function refusal(code: ErrorCode, call: Promise<unknown>): Promise<PsephosError> {
  try {
    await call
  } catch (error) {
    if (error instanceof PsephosError && error.code === code) return error
    throw error
  }
  throw new Error(`expected ${code}, but the call succeeded`)
}
