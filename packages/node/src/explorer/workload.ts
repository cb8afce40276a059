import { isOverseer, Recent } from '@psephos/core'
import { Bucket, type Principal } from '@psephos/protocol'
import { EXPLORER_LIMITS } from './limits.js'

const { requestsAtOnce, userBurstMs, userMsPerSecond, sessions } = EXPLORER_LIMITS

const nowUs = (): number => performance.now() * 1000

/** Pages are answered on the replica's thread, so no user may keep it busy, nor users together keep overseers out. */
export class Workload {
  readonly #all = new Bucket(2 * userMsPerSecond, 2 * userBurstMs)
  readonly #byUser = new Recent<string, Bucket>(sessions)
  #running = 0

  /** Gives what to call when the request has been answered, or nothing if it must be refused. */
  begin(reader: Principal): (() => void) | undefined {
    const buckets = isOverseer(reader) ? [] : [this.#all, this.#bucketOf(reader.id)]
    const startUs = nowUs()
    const room = buckets.length === 0 ? requestsAtOnce : requestsAtOnce / 2
    if (this.#running >= room || buckets.some((bucket) => bucket.waitUs(startUs) > 0)) return undefined
    this.#running++
    return () => {
      this.#running--
      const endUs = nowUs()
      for (const bucket of buckets) bucket.spend(endUs, (endUs - startUs) / 1000)
    }
  }

  #bucketOf(user: string): Bucket {
    let bucket = this.#byUser.get(user)
    if (!bucket) this.#byUser.set(user, (bucket = new Bucket(userMsPerSecond, userBurstMs)))
    return bucket
  }
}
