import type { EpochMark } from '@psephos/core'
import type { Profile } from '../profile.js'

/** How to write an epoch back, for each profile that came from a file. */
export const profileWriters = new WeakMap<object, (epoch: EpochMark) => Promise<void>>()

/** Notes each later epoch in the profile that the application gave, and in its file. It resolves once that is written. */
export function rememberIn(profile: Profile): (epoch: EpochMark | undefined) => Promise<void> {
  let written = Promise.resolve()
  return (epoch) => {
    if (!epoch || epoch.number <= (profile.epoch?.number ?? 0)) return written
    // A frozen profile stays as it is.
    Reflect.set(profile, 'version', 2)
    Reflect.set(profile, 'epoch', epoch)
    return (written = written.then(() => profileWriters.get(profile)?.(epoch)))
  }
}
