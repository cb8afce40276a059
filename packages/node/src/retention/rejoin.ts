import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Replica } from '@psephos/protocol'
import type { FastifyInstance } from 'fastify'
import { findRunningNode } from '../admin/client.js'
import { damageOf } from '../damage/mark.js'
import { AFTER_DAMAGE, repair } from '../damage/repair.js'
import { openDatabase, type Folder } from '../folder/folder.js'
import { hasLostStateAs } from '../folder/lost-state.js'
import { pathsOf } from '../folder/paths.js'
import { serveHealth } from '../http/routes.js'
import { createHttpServer, listenHttp } from '../http/server.js'
import { inUse } from '../node-error.js'
import type { LevelDisk } from '../storage/level-disk.js'
import { hasUnfinishedSnapshot, takeSnapshot, type NodeHost } from './snapshot.js'

/** A new node fetches a young ledger whole. Past this much, a snapshot is the quicker way. */
const FETCHED_WRITES = 20_000
/** What a block costs to fetch, counted in writes. */
const BLOCK_COST = 20
const RECENT_US = 5_000_000
const SLOW_OPEN_MS = 1000
const PROMPT_REPAIRS = 3

export interface Node {
  /** Resolves when the node is first ready, which takes a quorum of its peers. Rejects if it must be stopped. */
  readonly ready: Promise<void>
  /** Casts no new votes, lets what it has voted on finish, and closes everything. */
  stop(): Promise<void>
}

/** Calls back once blocks cannot bring this replica up to date, or it is new and they would take long to. */
export function watchForSnapshot(replica: Replica, { dir, config }: Folder, wanted: () => void): void {
  // A snapshot would cost a repaired node the history that it had.
  const maySkipBlocks = config.joinBy === 'snapshot' && !hasLostStateAs(dir, AFTER_DAMAGE)
  let isJoining = maySkipBlocks && replica.ledger.archive.sealed.height === 0
  let writes = 0
  replica.watch((event) => {
    if (event.type === 'stranded') wanted()
    if (event.type !== 'block' || !(isJoining &&= event.block.header.throughUs < Date.now() * 1000 - RECENT_US)) return
    writes += event.transactions.reduce((sum, { effects }) => sum + 1 + effects.writes.length, BLOCK_COST)
    if (writes > FETCHED_WRITES) wanted()
  })
}

/** An orchestrator ends a node that does not answer, and a job may take many minutes. A quick one needs no server. */
async function whileServingHealth<T>(
  { folder: { dir, config } }: NodeHost,
  condition: string,
  job: () => Promise<T>,
  afterMs = 0,
): Promise<T> {
  const serve = async (): Promise<FastifyInstance> => {
    const app = await createHttpServer(dir, config)
    serveHealth(app, () => ({ ready: false, conditions: [condition] }))
    await listenHttp(app, config)
    return app
  }
  let app: Promise<FastifyInstance | void> | undefined
  // A port that cannot be had is reported when the node starts.
  const timer = afterMs > 0 ? setTimeout(() => (app = serve().catch(() => {})), afterMs) : undefined
  if (!timer) await (app = serve())
  try {
    return await job()
  } finally {
    clearTimeout(timer)
    await (await app)?.close()
  }
}

/** Runs a node. Whenever it wants a snapshot or is found damaged, it is stopped, put right, and started again. */
export async function superviseNode(
  host: NodeHost,
  start: (disk: LevelDisk, interrupt: () => void) => Promise<Node>,
): Promise<Node> {
  const { folder, log } = host
  const { db } = pathsOf(folder.dir)
  const stopping = new AbortController()
  const { signal } = stopping
  let onReady!: () => void
  let onRefused!: (error: Error) => void
  const ready = new Promise<void>((resolve, reject) => ([onReady, onRefused] = [resolve, reject]))
  let interrupt = (): void => {}
  let repairs = 0

  /** What ends a job is of no account once the database is marked: the repair comes next. */
  function ignoreIfMarked(error: Error): undefined {
    if (!damageOf(db)) throw error
  }

  async function begin(): Promise<{ node: Node; interrupted: Promise<void> }> {
    const interrupted = new Promise<void>((resolve) => (interrupt = resolve))
    const disk = await whileServingHealth(host, 'STARTING', () => openDatabase(folder.dir, host.fail), SLOW_OPEN_MS)
    const node = await start(disk, interrupt)
    void node.ready.then(onReady, ignoreIfMarked).catch(onRefused)
    return { node, interrupted }
  }

  async function repairOrWait(detail: string): Promise<void> {
    const fields = { code: 'DATABASE_DAMAGED', detail }
    log.error(fields, `DATABASE_DAMAGED: ${detail}; the node signs nothing until it is repaired. Check the disk`)
    const pause = (delayMs: number): Promise<void> => sleep(delayMs, undefined, { signal }).catch(() => {})
    // A disk that keeps failing would otherwise fill with damaged copies.
    if (++repairs > PROMPT_REPAIRS) await pause(Math.min(2 ** (repairs - PROMPT_REPAIRS), 3600) * 1000)
    const isStuck = !signal.aborted && !(await repair(host))
    if (isStuck && !signal.aborted) await once(signal, 'abort')
  }

  let running = hasUnfinishedSnapshot(folder.dir) ? undefined : await begin().catch(ignoreIfMarked)
  if (!running && (await findRunningNode(folder.dir))) throw inUse(db)

  async function keepRunning(): Promise<void> {
    while (true) {
      await running?.interrupted
      await running?.node.stop()
      if (signal.aborted) return
      const damage = damageOf(db)
      if (damage) await whileServingHealth(host, 'DATABASE_DAMAGED', () => repairOrWait(damage))
      else await whileServingHealth(host, 'SNAPSHOT', () => takeSnapshot({ ...host, signal }).catch(ignoreIfMarked))
      if (signal.aborted) return
      running = await begin().catch(ignoreIfMarked)
    }
  }
  const ended = keepRunning().catch((err: Error) => {
    host.log.fatal({ err }, `the node ends: ${err.message}`)
    process.exit(1)
  })
  return {
    ready,
    stop() {
      stopping.abort()
      interrupt()
      return ended
    },
  }
}
