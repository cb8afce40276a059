import type { Hex } from '@psephos/core'
import { Bucket } from '../admission/bucket.js'
import type { Excess, RequestKind } from '../admission/quota.js'
import type { Clock } from '../host.js'

/** How long a quota is kept to before members are asked again, in case it has been raised. */
const SPELL_US = 10_000_000

/** The quotas that members have told this driver of. What would exceed one fails here, and costs them nothing. */
export class Allowances {
  readonly #known = new Map<string, { bucket: Bucket | undefined; heldUntilUs: number; endUs: number }>()

  constructor(private readonly clock: Clock) {}

  learn(kind: RequestKind, caller: Hex, { retryAfterMs, perSecond }: Excess): void {
    const nowUs = this.clock.monotonicUs()
    for (const [key, { endUs }] of this.#known) if (endUs < nowUs) this.#known.delete(key)
    const bucket = Number.isFinite(perSecond) ? new Bucket(perSecond) : undefined
    // The members' buckets are empty now, and fill as this one does.
    bucket?.spend(nowUs, perSecond)
    const heldUntilUs = nowUs + retryAfterMs * 1000
    this.#known.set(kind + caller, { bucket, heldUntilUs, endUs: heldUntilUs + SPELL_US })
  }

  /** How many milliseconds the caller must wait: 0 if this request may be sent. */
  take(kind: RequestKind, caller: Hex): number {
    const known = this.#known.size > 0 && this.#known.get(kind + caller)
    const nowUs = known ? this.clock.monotonicUs() : 0
    if (!known || known.endUs < nowUs) return 0
    const waitUs = Math.max(known.heldUntilUs - nowUs, known.bucket?.waitUs(nowUs) ?? 0)
    if (waitUs === 0) known.bucket?.spend(nowUs)
    return Math.ceil(waitUs / 1000)
  }
}
