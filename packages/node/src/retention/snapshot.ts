import { randomBytes } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, rename, rm } from 'node:fs/promises'
import { keyOf, type Committee, type KeyPair } from '@psephos/core'
import { addPage, copyOwnRows, hasConditionalVotes, isDraftWhole, progressOf, SnapshotFetcher } from '@psephos/protocol'
import { syncFolder } from '@psephos/sdk/files'
import { openTransport } from '@psephos/transport'
import { systemClock } from '@psephos/transport/clock'
import type { Logger } from 'pino'
import { readAddressBook } from '../folder/address-book.js'
import { openDatabase, type Folder } from '../folder/folder.js'
import { markLostState } from '../folder/lost-state.js'
import { pathsOf } from '../folder/paths.js'
import { LevelDisk } from '../storage/level-disk.js'
import { ledgerIn, voteRowsOf } from '../storage/rows.js'

/** How often a page is asked for before the snapshot is given up for a later one. */
const PAGE_TRIES = 3
const REPORT_MS = 2000

export interface NodeHost {
  folder: Folder
  key: KeyPair
  log: Logger
  /** Ends the process, after a failure of the disk. */
  fail(error: Error): never
}

type SnapshotJob = NodeHost & { signal: AbortSignal }

export function hasUnfinishedSnapshot(dir: string): boolean {
  return existsSync(pathsOf(dir).snapshot)
}

/**
 * Fetches the members' state into a database of its own, going on from where it last stopped, and then puts that in
 * place of the node's. Until then the node's database is locked, and unchanged.
 */
export async function takeSnapshot(job: SnapshotJob): Promise<void> {
  const { folder, log, signal, fail } = job
  const paths = pathsOf(folder.dir)
  const own = await openDatabase(folder.dir, fail)
  await mkdir(paths.snapshot, { recursive: true, mode: 0o700 })
  const draft = await LevelDisk.open(paths.snapshot, fail)
  let heights: [own: number, draft: number]
  try {
    if (!isDraftWhole(draft)) await fetchInto(draft, job)
    if (signal.aborted) return
    heights = [ledgerIn(own.db).sealedHeight, ledgerIn(draft.db).sealedHeight]
    const votes = await voteRowsOf(own.db)
    // The blocks that would say what became of the writers that they read from are skipped.
    if (hasConditionalVotes(votes)) await markLostState(folder.dir, 'a snapshot passed its conditional votes')
    await copyOwnRows(votes, ledgerIn(own.db), draft)
  } finally {
    await Promise.all([draft.close(), own.close()])
  }
  const [ownHeight, height] = heights
  if (height <= ownHeight) return rm(paths.snapshot, { recursive: true })
  // Its blocks may be the last copies that there are.
  const movedTo = `${paths.db}.replaced-${Date.now()}`
  await rename(paths.db, movedTo)
  await rename(paths.snapshot, paths.db)
  await syncFolder(paths.dir)
  log.info({ height, movedTo }, 'the snapshot is in place')
}

async function fetchInto(draft: LevelDisk, { folder, key, log, signal }: SnapshotJob): Promise<void> {
  const book = await readAddressBook(folder)
  // The members of long ago may all have left.
  const onCommittee = ({ members }: Committee): void => transport.setPeers(book.locate([...book.lastKnown, ...members]))
  const fetcher = new SnapshotFetcher({
    genesis: folder.genesis,
    key: keyOf(key),
    clock: systemClock,
    random: randomBytes,
    log,
    onCommittee,
  })
  const transport = await openTransport({ network: folder.network, key, listener: fetcher })
  onCommittee(fetcher.epochs.current)

  let progress = progressOf(draft)
  log.info({ keys: progress?.keys ?? 0 }, progress ? 'resuming a snapshot' : 'taking a snapshot of the state')
  const reporter = setInterval(() => {
    const members = transport.peers().filter(({ connected }) => connected).length
    log.info({ keys: progress?.keys ?? 0, members }, 'the snapshot so far')
  }, REPORT_MS)
  let written: Promise<void> | undefined
  try {
    for (let tries = 0; !signal.aborted;) {
      if (!(await fetcher.isInTouch())) continue
      if (!progress) {
        await written
        await draft.db.clear()
        const throughUs = await fetcher.chooseTime()
        if (!throughUs) continue
        progress = { throughUs, from: '', keys: 0, tally: '' }
      }
      const page = await fetcher.page(progress.throughUs, progress.from)
      if (!page) {
        if (progress.keys === 0 || ++tries >= PAGE_TRIES) progress = null
        await new Promise<void>((done) => systemClock.after(100, done))
        continue
      }
      tries = 0
      const added = addPage(progress, page, fetcher.epochs)
      if (!added) {
        log.warn(
          { code: 'SNAPSHOT_MISMATCH' },
          'SNAPSHOT_MISMATCH: the pages do not add up to the state, so it begins again',
        )
        progress = null
        continue
      }
      progress = added.progress
      await written
      // The next page travels while this one is written.
      written = new Promise((done) => draft.write(added.operations, done))
      if (page.isLast) return log.info({ keys: progress.keys }, 'the snapshot is whole')
    }
  } finally {
    clearInterval(reporter)
    await Promise.all([written, transport.close()])
  }
}
