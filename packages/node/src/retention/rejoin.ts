import type { Replica } from '@psephos/protocol'
import type { NodeConfig } from '../folder/config.js'
import { serveHealth } from '../http/routes.js'
import { createHttpServer, listenHttp } from '../http/server.js'
import { hasUnfinishedSnapshot, takeSnapshot, type NodeHost } from './snapshot.js'

/** A new node fetches a young ledger whole. Past this much, a snapshot is the quicker way. */
const FETCHED_WRITES = 20_000
/** What a block costs to fetch, counted in writes. */
const BLOCK_COST = 20
const RECENT_US = 5_000_000

export interface Node {
  /** Resolves when the node is first ready, which takes a quorum of its peers. */
  readonly ready: Promise<void>
  /** Casts no new votes, lets what it has voted on finish, and closes everything. */
  stop(): Promise<void>
}

/** Calls back once blocks cannot bring this replica up to date, or it is new and they would take long to. */
export function watchForSnapshot(replica: Replica, { joinBy }: NodeConfig, wanted: () => void): void {
  let isJoining = joinBy === 'snapshot' && replica.parts.archive.sealed.height === 0
  let writes = 0
  replica.watch((event) => {
    if (event.type === 'stranded') wanted()
    if (event.type !== 'block' || !(isJoining &&= event.block.header.throughUs < Date.now() * 1000 - RECENT_US)) return
    writes += event.transactions.reduce((sum, { effects }) => sum + 1 + effects.writes.length, BLOCK_COST)
    if (writes > FETCHED_WRITES) wanted()
  })
}

/** An orchestrator ends a node that does not answer, and a snapshot may take many minutes. */
async function whileServingHealth({ folder: { dir, config } }: NodeHost, job: () => Promise<void>): Promise<void> {
  const app = await createHttpServer(dir, config)
  serveHealth(app, () => ({ ready: false, conditions: ['SNAPSHOT'] }))
  await listenHttp(app, config)
  await job().finally(() => app.close())
}

/** Runs a node. Whenever it wants a snapshot, it is stopped, given one, and started again. */
export async function runWithSnapshots(
  host: NodeHost,
  start: (wantsSnapshot: () => void) => Promise<Node>,
): Promise<Node> {
  const stopping = new AbortController()
  const { signal } = stopping
  let onReady!: () => void
  const ready = new Promise<void>((resolve) => (onReady = resolve))
  let interrupt = (): void => {}

  async function begin(): Promise<{ node: Node; interrupted: Promise<void> }> {
    const interrupted = new Promise<void>((resolve) => (interrupt = resolve))
    const node = await start(interrupt)
    void node.ready.then(onReady)
    return { node, interrupted }
  }
  let life = hasUnfinishedSnapshot(host.folder.dir) ? undefined : await begin()

  async function live(): Promise<void> {
    while (true) {
      await life?.interrupted
      await life?.node.stop()
      if (!signal.aborted) await whileServingHealth(host, () => takeSnapshot({ ...host, signal }))
      if (signal.aborted) return
      life = await begin()
    }
  }
  const ended = live().catch((err: Error) => {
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
