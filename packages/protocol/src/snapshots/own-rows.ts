import type { Row } from '../execution/executor.js'
import type { Disk } from '../host.js'
import { KEYS, OWN_PREFIXES } from '../storage/layout.js'
import { prefixRange, Storage } from '../storage/storage.js'
import type { StoredLedger } from '../storage/stored-ledger.js'
import { adoptJournal } from '../voting/adoption.js'

/**
 * A replica stays bound by what it has said, whatever ledger it holds.
 * @param rows Those in `VOTE_RANGES`, as `from` stores them.
 */
export function copyOwnRows(rows: Iterable<Row>, from: StoredLedger, to: Disk): Promise<void> {
  const storage = new Storage(to, () => {})
  for (const [key, stored] of rows) {
    if (OWN_PREFIXES.some((prefix) => key.startsWith(prefix))) storage.set(key, from.get(key, stored))
  }
  return storage.written()
}

export function hasConditionalVotes(rows: readonly Row[]): boolean {
  return rows.some(([key, segment]) => key.startsWith(KEYS.journalPrefix) && segment.includes('["conditional",'))
}

/** Makes a copy of one member's database fit for any member to take as its own. */
export function makeAdoptable(disk: Disk, done: () => void): void {
  const storage = new Storage(disk, () => {})
  storage.scan(prefixRange(KEYS.journalPrefix), (journal) => {
    for (const [key, value] of adoptJournal(journal)) storage.set(key, value)
    // These would tell the other members that adopt it that they have forgotten something.
    storage.set(KEYS.reports, undefined)
    storage.commit(done)
  })
}
