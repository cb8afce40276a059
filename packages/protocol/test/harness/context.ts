/** For the test of one part alone. */
import { DEFAULT_TIMING, Verifier } from '@psephos/core'
import { DEFAULT_CAPACITY } from '../../src/context.js'
import { NO_COUNTS } from '../../src/counters.js'
import { voteFor } from '../../src/voting/votes.js'
import { committee, keys, makeEffects, nameOfKey, network, sign, usOf } from '../../../core/test/cast.js'
import { ScriptedClock } from './clock.js'

/** What an attempt of one intent comes to, if it only writes. */
export const makeExecuted = ({ attempt }, writes = []) => voteFor({ attempt, effects: [makeEffects({ writes })] })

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
      seatOf: () => undefined,
      key: keys.m1,
      committee,
      sign: (statement) => sign('m1', statement),
      sendTo,
      send: (link, message) => sendTo(link.remoteKey, message),
      broadcast: (message) => sendTo(undefined, message),
    },
  }
}
