import { LIMITS, type Hex, type Signed, type Signer } from '@psephos/core'
import type { CallerSigning, SigningResult } from './caller-signing.js'

/** A grant begins this long before it is made, so that it outlasts a correction of the members' time. */
const BACKDATE_US = 60_000_000
/** It is renewed this long before it ends, or a quarter of its span before. */
const RENEWAL_US = 10_000_000

/** A signer's wish to sign once for a while, and not each request. */
export interface Session {
  readonly lastsMs: number
  /** With none, every contract. */
  readonly contracts: readonly string[] | null
}

/** The grants that callers have made to this driver, each renewed when it is next needed (docs/protocol.md, "Grants"). */
export class Grants {
  readonly #made = new WeakMap<Session, Signed<'grant'>>()
  readonly #awaited = new Map<Session, ((result: SigningResult<'grant'>) => void)[]>()

  constructor(
    private readonly driver: Hex,
    private readonly signing: CallerSigning,
  ) {}

  /** Undefined if one has to be made first. A session is of one signer. */
  current(session: Session, nowUs: number): Signed<'grant'> | undefined {
    const grant = this.#made.get(session)
    const neededUs = nowUs + Math.min(RENEWAL_US, session.lastsMs * 250)
    return grant && grant.statement.fromUs <= nowUs && neededUs <= grant.statement.untilUs ? grant : undefined
  }

  /** The signer is asked once, however many wait. */
  renew(signer: Signer, session: Session, nowUs: number, done: (result: SigningResult<'grant'>) => void): void {
    const waiting = this.#awaited.get(session)
    if (waiting) return void waiting.push(done)
    this.#awaited.set(session, [done])
    const fromUs = Math.max(0, nowUs - BACKDATE_US)
    const untilUs = Math.min(nowUs + Math.ceil(session.lastsMs * 1000), fromUs + LIMITS.grantMs * 1000)
    this.signing.request(
      signer,
      { type: 'grant', driver: this.driver, fromUs, untilUs, contracts: session.contracts },
      (result) => {
        if ('signed' in result) this.#made.set(session, result.signed)
        const all = this.#awaited.get(session)!
        this.#awaited.delete(session)
        for (const one of all) one(result)
      },
    )
  }
}
