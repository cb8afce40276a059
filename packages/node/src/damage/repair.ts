import { existsSync } from 'node:fs'
import { rename, rm } from 'node:fs/promises'
import { Committee } from '@psephos/core'
import { syncFolder } from '@psephos/sdk/files'
import { readAddressBook } from '../folder/address-book.js'
import { markLostState } from '../folder/lost-state.js'
import { pathsOf } from '../folder/paths.js'
import type { NodeHost } from '../retention/snapshot.js'
import { salvage } from './salvage.js'

/** The cause, in the lost-state mark, of a node that is fetching the blocks that it had. */
export const AFTER_DAMAGE = 'its database was damaged'

/**
 * Moves a damaged database aside, and leaves the folder such that the node gets a sound one (docs/retention.md).
 * False if it cannot, and has changed nothing.
 */
export async function repair(host: NodeHost): Promise<boolean> {
  const { folder, log } = host
  const paths = pathsOf(folder.dir)
  const { lastKnown, faults } = await readAddressBook(folder)
  const isMember = lastKnown.some(({ key }) => key === folder.nodeKey)
  const movedTo = `${paths.db}.damaged-${Date.now()}`
  await rm(paths.snapshot, { recursive: true, force: true })

  // With t = 0 nothing seals without this node, so it would never get over having lost state.
  if (isMember && !new Committee(0, lastKnown, faults).quorums.canSpareOne) {
    const draft = `${paths.db}.rebuilding`
    const lacking = await salvage(paths.db, draft, host)
    if (lacking) {
      await rm(draft, { recursive: true, force: true })
      const advice = 'stop the node, and run `psephos node recover` with the latest backup of any member'
      const fields = { code: 'DAMAGED_BEYOND_REPAIR', lacking }
      log.error(fields, `DAMAGED_BEYOND_REPAIR: ${lacking}, and the network cannot seal without this node: ${advice}`)
      return false
    }
    await rm(paths.rebuilt, { recursive: true, force: true })
    await rename(draft, paths.rebuilt)
  } else await markLostState(folder.dir, AFTER_DAMAGE)

  await rename(paths.db, movedTo)
  await syncFolder(paths.dir)
  const source = existsSync(paths.rebuilt) ? 'has rebuilt its state from its own blocks' : 'fetches the ledger again'
  log.info({ movedTo }, `the damaged database is kept aside, and the node ${source}`)
  return true
}
