import { expect, test } from '@jest/globals'
import { Committee, faultsOf } from '@psephos/core'
import { keys, membersOf, usOf } from '../../core/test/cast.js'
import { Promises } from '../src/storage/promises.js'
import { ReplicaTime } from '../src/time/replica-time.js'
import { Readiness } from '../src/voting/readiness.js'
import { createContext, linkTo } from './harness/context.js'

const HOUR_US = 3_600_000_000

test('one of three, whose clock was put back with its disk, signs nothing until a seal passes the true time', () => {
  const context = createContext()
  const { clock, peers } = context
  peers.committee = new Committee(0, membersOf(['m1', 'm2', 'm3']), faultsOf(3))
  const storage = new Map()
  const archive = { sealed: { throughUs: usOf(0) } }
  const promises = new Promises(storage, archive)
  const time = new ReplicaTime({ ...context, archive, promises, log: { info() {} } })
  const readiness = new Readiness({ ...context, storage, archive, promises, time }, 'lost')
  const trueUs = () => clock.nowUs() + HOUR_US
  const maySignAfter = (sealedUs, ...heard) => {
    for (const name of heard) {
      readiness.greeted(linkTo(name), { yourLastReport: null })
      time.hear(keys[name], { clockUs: trueUs(), timeUs: trueUs(), closedUs: 0, sealedUs, voting: true, ahead: [] })
    }
    readiness.review()
    archive.sealed = { throughUs: sealedUs }
    readiness.review()
    return readiness.maySign
  }

  expect(maySignAfter(usOf(0), 'm2')).toBe(false)
  clock.advance(3000)
  expect(maySignAfter(trueUs() - 5_000_000, 'm2')).toBe(false)
  expect(maySignAfter(trueUs() - 1_000_000, 'm2', 'm3')).toBe(false)
  clock.advance(3000)
  expect(maySignAfter(trueUs() - 1_000_000, 'm2', 'm3')).toBe(true)
})
