import { isOverseer, Recent } from '@psephos/core'
import { Bucket, type Principal } from '@psephos/protocol'
import { EXPLORER_LIMITS } from './limits.js'

const { requestsAtOnce, userBurstMs, userMsPerSecond, sessions } = EXPLORER_LIMITS

const nowUs = (): number => performance.now() * 1000

/** Charges the time in which any request is open. Requests share one thread, so time that they overlap counts once. */
class Meter {
  readonly #bucket: Bucket
  #open = 0
  #chargedUs = 0

  constructor(shares: number) {
    this.#bucket = new Bucket(shares * userMsPerSecond, shares * userBurstMs)
  }

  get isSpent(): boolean {
    return this.#bucket.waitUs(nowUs()) > 0
  }

  count(change: 1 | -1): void {
    const atUs = nowUs()
    if (this.#open > 0) this.#bucket.spend(atUs, (atUs - this.#chargedUs) / 1000)
    this.#chargedUs = atUs
    this.#open += change
  }
}

/** Pages are answered on the replica's thread, so no user may keep it busy, nor users together keep overseers out. */
export class Workload {
  readonly #all = new Meter(2)
  readonly #byUser = new Recent<string, Meter>(sessions)
  #running = 0

  /** Gives what to call when the request has been answered, or nothing if it must be refused. */
  begin(reader: Principal): (() => void) | undefined {
    const meters = isOverseer(reader) ? [] : [this.#all, this.#meterOf(reader.id)]
    const room = meters.length === 0 ? requestsAtOnce : requestsAtOnce / 2
    if (this.#running >= room || meters.some((meter) => meter.isSpent)) return undefined
    this.#running++
    for (const meter of meters) meter.count(1)
    return () => {
      this.#running--
      for (const meter of meters) meter.count(-1)
    }
  }

  #meterOf(user: string): Meter {
    let meter = this.#byUser.get(user)
    if (!meter) this.#byUser.set(user, (meter = new Meter(1)))
    return meter
  }
}
