import { LIMITS, type Hex, type Signed, type Signer } from '@psephos/core'
import type { CallerSigning, SigningResult } from './caller-signing.js'
import type { NetworkTime } from './network-time.js'

/** A grant begins this long before it is made, so that it outlasts a correction of the members' time. */
const BACKDATE_US = 60_000_000
/** It is renewed this long before it ends, or a quarter of its span before. */
const RENEWAL_US = 10_000_000

/** A signer's wish to sign once for a while, and not each request. */
export interface Session {
  readonly lastsMs: number
  /** With none, every contract. */
  readonly contracts: readonly string[] | null
  /** Whether signing may trouble someone. A grant that comes too late is then a failure, and no cause to ask again. */
  readonly prompts?: boolean
}

/** A grant that a signer has been asked for. */
interface Request {
  untilUs: number
  waiting: ((result: SigningResult<'grant'>) => void)[]
}

/** The grants that callers have made to this driver, each renewed when it is next needed (docs/protocol.md, "Grants"). */
export class Grants {
  readonly #made = new WeakMap<Session, Signed<'grant'>>()
  readonly #awaited = new WeakMap<Session, Request>()

  constructor(
    private readonly driver: Hex,
    private readonly signing: CallerSigning,
    private readonly time: Pick<NetworkTime, 'nowUs'>,
  ) {}

  /** Undefined if one has to be made first. A session is of one signer. */
  current(session: Session, nowUs: number): Signed<'grant'> | undefined {
    const grant = this.#made.get(session)
    const neededUs = nowUs + Math.min(RENEWAL_US, session.lastsMs * 250)
    return grant && grant.statement.fromUs <= nowUs && neededUs <= grant.statement.untilUs ? grant : undefined
  }

  /** The signer is asked once, however many wait. One that never answers is asked again only when that span is over. */
  renew(signer: Signer, session: Session, nowUs: number, done: (result: SigningResult<'grant'>) => void): void {
    const awaited = this.#awaited.get(session)
    if (awaited && nowUs <= awaited.untilUs) return void awaited.waiting.push(done)
    const fromUs = Math.max(0, nowUs - BACKDATE_US)
    const untilUs = Math.min(nowUs + Math.ceil(session.lastsMs * 1000), fromUs + LIMITS.grantMs * 1000)
    const request = { untilUs, waiting: [done] }
    this.#awaited.set(session, request)
    const grant = { type: 'grant', driver: this.driver, fromUs, untilUs, contracts: session.contracts } as const
    this.signing.request(signer, grant, (given) => {
      if (this.#awaited.get(session) === request) {
        this.#awaited.delete(session)
        if ('signed' in given) this.#made.set(session, given.signed)
      }
      const isLate = session.prompts && 'signed' in given && !this.current(session, this.time.nowUs())
      const result = isLate
        ? { error: new Error('it signed only when the session that it was asked for was over') }
        : given
      for (const one of request.waiting) one(result)
    })
  }
}
