import type { Fault } from '@psephos/protocol'
import {
  ChecksumTally,
  formatOf,
  identityRow,
  ifSound,
  KEYS,
  networkOf,
  sectionOf,
  weightOf,
} from '@psephos/protocol/rows'
import type { ClassicLevel } from 'classic-level'
import { pagesOf } from '../storage/rows.js'
import { OldRowCheck } from './old-rows.js'

/** It is there from the first write of an upgrade to the last. */
const UNFINISHED = 'm/upgrading'

export async function needsUpgrade(db: ClassicLevel): Promise<boolean> {
  const [identity, unfinished] = await db.getMany([KEYS.identity, UNFINISHED])
  return (
    identity !== undefined && (unfinished !== undefined || (formatOf(identity) === 1 && !(await db.has(KEYS.tally))))
  )
}

/**
 * Brings storage format 1 to 2, in place: every row gets the checksum that only blocks had, and the database its tally.
 * If it is cut short, it begins again, and passes over the rows that are done. Gives what it found wrong.
 */
export async function upgradeDatabase(db: ClassicLevel): Promise<Fault | undefined> {
  const identity = identityRow(networkOf((await db.get(KEYS.identity))!))
  // From here on 0.1.0 refuses it, and so never meets rows of both formats.
  await db
    .batch()
    .put(...identity)
    .put(UNFINISHED, '')
    .write({ sync: true })
  const tally = new ChecksumTally()
  const check = new OldRowCheck()
  check.add(...identity)
  for await (const page of pagesOf(db)) {
    const batch = db.batch()
    for (const [key, stored] of page) {
      if (key === KEYS.identity || key === UNFINISHED) continue
      const value = ifSound(key, stored)
      if (value !== undefined || sectionOf(key) === 'blocks') tally.move(key, weightOf(stored))
      else batch.put(...tally.store(key, stored))
      check.add(key, sectionOf(key) === 'blocks' ? stored : (value ?? stored))
    }
    await batch.write({ sync: true })
  }
  const fault = check.faultIn()
  // Should the host end before it has marked the damage, the next start must find it again.
  if (fault?.section === 'state') tally.move(KEYS.state(''), 1)
  await db
    .batch()
    .put(...tally.row())
    .del(UNFINISHED)
    .write({ sync: true })
  return fault
}
