import { existsSync } from 'node:fs'
import { mkdir, rename, rm } from 'node:fs/promises'
import type { Committee, KeyPair } from '@psephos/core'
import {
  ifSound,
  KEYS,
  OWN_PREFIXES,
  prefixRange,
  rowsOfLedger,
  rowsOfPage,
  SnapshotFetcher,
  Storage,
  ChecksumTally,
  withChecksum,
  type DiskOperation,
} from '@psephos/protocol'
import { syncFolder } from '@psephos/sdk/files'
import { openTransport } from '@psephos/transport'
import { systemClock } from '@psephos/transport/clock'
import type { Logger } from 'pino'
import { readAddressBook } from '../folder/address-book.js'
import { openDatabase, type Folder } from '../folder/folder.js'
import { markLostState } from '../folder/lost-state.js'
import { pathsOf } from '../folder/paths.js'
import { BlockReader } from '../storage/block-reader.js'
import { LevelDisk } from '../storage/level-disk.js'

const PROGRESS_KEY = 'm/snapshot'
/** How often a page is asked for before the snapshot is given up for a later one. */
const PAGE_TRIES = 3
const REPORT_MS = 2000

interface Progress {
  throughUs: number
  /** The next page's first key. */
  from: string
  keys: number
  /** Of the rows so far. */
  tally: string
}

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
    if (draft.get(KEYS.tally) === undefined) await fetchInto(draft, job)
    if (signal.aborted) return
    heights = [new BlockReader(own.db).sealed.height, new BlockReader(draft.db).sealed.height]
    await carryOver(folder.dir, own, draft)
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

function write(disk: LevelDisk, operations: readonly DiskOperation[]): Promise<void> {
  return new Promise((done) => disk.write(operations, done))
}

/** A replica stays bound by what it has said, whatever ledger it holds. */
async function carryOver(dir: string, own: LevelDisk, draft: LevelDisk): Promise<void> {
  const reader = new BlockReader(own.db)
  const storage = new Storage(draft, () => {})
  for (const prefix of OWN_PREFIXES) {
    const { from, to } = prefixRange(prefix)
    const rows = await own.db.iterator({ gte: from, lt: to }).all()
    // The blocks that would say whether its conditions were met are skipped.
    if (prefix === KEYS.journalPrefix && rows.some(([, segment]) => segment.includes('["conditional",'))) {
      await markLostState(dir, 'a snapshot passed its conditional votes')
    }
    for (const [key, stored] of rows) storage.set(key, reader.checked(key, stored))
  }
  await storage.written()
}

async function fetchInto(draft: LevelDisk, { folder, key, log, signal }: SnapshotJob): Promise<void> {
  const book = await readAddressBook(folder)
  // The members of long ago may all have left.
  const onCommittee = ({ members }: Committee): void => transport.setPeers(book.locate([...book.lastKnown, ...members]))
  const fetcher = new SnapshotFetcher({ genesis: folder.genesis, clock: systemClock, log, onCommittee })
  const transport = await openTransport({ network: folder.network, key, listener: fetcher })
  onCommittee(fetcher.epochs.current)

  let progress = JSON.parse(ifSound(PROGRESS_KEY, draft.get(PROGRESS_KEY)) ?? 'null') as Progress | null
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
      const tally: ChecksumTally = new ChecksumTally(progress.tally)
      const rows = rowsOfPage(page, tally)
      if (page.isLast && tally.sums.state !== page.stateHash) {
        log.warn(
          { code: 'SNAPSHOT_MISMATCH' },
          'SNAPSHOT_MISMATCH: the pages do not add up to the state, so it begins again',
        )
        progress = null
        continue
      }
      const keys: number = progress.keys + page.rows.length
      progress = { ...progress, from: `${page.rows.at(-1)?.[0]}\0`, keys, tally: tally.toString() }
      const ending = page.isLast ? rowsOfLedger(page.block, fetcher.epochs, tally) : []
      await written
      // The next page travels while this one is written.
      written = write(draft, [
        ...rows,
        ...ending,
        [PROGRESS_KEY, page.isLast ? undefined : withChecksum(PROGRESS_KEY, JSON.stringify(progress))],
      ])
      if (page.isLast) return log.info({ keys: progress.keys }, 'the snapshot is whole')
    }
  } finally {
    clearInterval(reporter)
    await Promise.all([written, transport.close()])
  }
}
