/** For the test of one part alone. */
import { DEFAULT_TIMING, Verifier } from '@psephos/core'
import { DEFAULT_CAPACITY } from '../../src/context.js'
import { NO_COUNTS } from '../../src/counters.js'
import { committee, keys, nameOfKey, network, sign, usOf } from './cast.js'
import { ScriptedClock } from './clock.js'

export const linkTo = (name) => ({ remoteKey: keys[name] })

/** What every part of m1 is given. `sent` lists each message, with whom it is `to`. */
export function createContext() {
  const sent = []
  const sendTo = (key, message) => sent.push({ to: nameOfKey(key) ?? 'all', ...message })
  return {
    sent,
    clock: new ScriptedClock(usOf(0)),
    timing: DEFAULT_TIMING,
    capacity: DEFAULT_CAPACITY,
    counters: { ...NO_COUNTS },
    verifier: new Verifier(network),
    peers: {
      key: keys.m1,
      committee,
      sign: (statement) => sign('m1', statement),
      sendTo,
      send: (link, message) => sendTo(link.remoteKey, message),
      broadcast: (message) => sendTo(undefined, message),
    },
  }
}
