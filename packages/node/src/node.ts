import { setTimeout as sleep } from 'node:timers/promises'
import type { Committee, KeyPair } from '@psephos/core'
import type { LinkListener, Replica, ShardPeers } from '@psephos/protocol'
import { createExecutor, type OnConsole } from '@psephos/sandbox'
import type { Ledger } from '@psephos/sdk'
import { writeJsonFile } from '@psephos/sdk/files'
import { loadKey, type KeyOptions } from '@psephos/sdk/keys'
import { profileOf } from '@psephos/sdk/profile'
import { openTransport, type PeerState, type Transport } from '@psephos/transport'
import { systemClock } from '@psephos/transport/clock'
import type { Logger } from 'pino'
import { backupLines } from './backup/format.js'
import { NodeHealth } from './health/node-health.js'
import { jobLines } from './admin/jobs.js'
import { serveAdmin } from './admin/server.js'
import { markDamaged } from './damage/mark.js'
import { Scrubber } from './damage/scrubber.js'
import { Enactor } from './enactment/enactor.js'
import { watchExecutionVersion } from './enactment/execution-version.js'
import { serveExplorer } from './explorer/index.js'
import { readAddressBook } from './folder/address-book.js'
import { readFolder, type Folder } from './folder/folder.js'
import { isLatestDisk, markLatestDisk } from './folder/latest-disk.js'
import { clearLostState, hasLostState } from './folder/lost-state.js'
import { pathsOf } from './folder/paths.js'
import { readSettings } from './folder/settings.js'
import { loadVoters, stopVoters } from './folder/voters.js'
import { serveGateway } from './gateway/index.js'
import { Metrics } from './http/metrics.js'
import { serveStatus } from './http/routes.js'
import { createHttpServer, listenHttp } from './http/server.js'
import { createLog } from './log.js'
import { ControlReview } from './names/review.js'
import { checkNamesAtStart } from './names/start-check.js'
import { NodeError } from './node-error.js'
import { superviseNode, watchForSnapshot, type Node } from './retention/rejoin.js'
import type { NodeHost } from './retention/snapshot.js'
import { Prechecker } from './signatures/prechecker.js'
import { problemsWith, type NodeStatus } from './status.js'
import type { LevelDisk } from './storage/level-disk.js'
import { VERSION } from './version.js'
import { createReplica, LiveSettings } from './replica.js'

/** The build puts it beside this module. */
const SIGNATURE_THREAD = new URL('./signature-thread.js', import.meta.url)

interface StartOptions extends KeyOptions {
  /** For `psephos dev`. Without it, a contract's `console` prints nothing. */
  onConsole?: OnConsole
  /** The operator's word that the database holds all that this key has signed. */
  trustDisk?: boolean | undefined
}

/** One member's replica, or an observer, wired to LevelDB, libp2p and HTTP. It logs JSON to standard output. */
export async function startNode(
  dir: string,
  { onConsole, trustDisk, ...keyOptions }: StartOptions = {},
): Promise<Node> {
  const folder = await readFolder(dir)
  const key = await loadKey(pathsOf(dir).key, keyOptions)
  const log = createLog(folder.config.logLevel)
  const fail = (error: Error): never => {
    log.fatal({ code: 'DISK_FAILED', err: error }, 'DISK_FAILED: the node ends, as it cannot know what the disk holds')
    process.exit(1)
  }
  const host = { folder, key, log, fail, onConsole, trustDisk: trustDisk || (await isLatestDisk(dir)) }
  return superviseNode(host, async (disk, interrupt) => {
    const closers: (() => unknown)[] = []
    const close = async (): Promise<void> => {
      for (const closer of closers.splice(0).reverse()) await closer()
    }
    try {
      const node = await assemble(host, disk, interrupt, (closer) => closers.push(closer), close)
      // Whatever becomes of the database from then on is this process's own doing.
      return { ...node, ready: node.ready.then(() => void (host.trustDisk = true)) }
    } catch (error) {
      await close()
      throw error
    }
  })
}

async function assemble(
  { folder, key, log, onConsole, trustDisk }: NodeHost & StartOptions,
  disk: LevelDisk,
  interrupt: () => void,
  atClose: (closer: () => unknown) => void,
  close: () => Promise<void>,
): Promise<Node> {
  const { dir, config, genesis, network, nodeKey } = folder
  atClose(() => disk.close())
  const onDamage = (detail: string): void => {
    markDamaged(pathsOf(dir).db, detail)
    interrupt()
  }
  disk.onDamage = onDamage

  const [stored, book] = await Promise.all([readSettings(dir), readAddressBook(folder)])
  const voters = await loadVoters(dir, config.voters, log)
  atClose(() => stopVoters(voters))
  const member = (): string => replica.ledger.committee.memberOf(nodeKey)?.name ?? ''
  const executor = await createExecutor({
    member,
    settings: stored,
    voters,
    log,
    onConsole,
  })
  const onCommittee = ({ members }: Committee): void => transport.setPeers(book.locate(members))
  let linked: ShardPeers[] = []
  const onShards = (shards: ShardPeers[]): void => transport.setShards((linked = shards.map(book.locateShard)))
  const replica: Replica = createReplica(folder, executor, {
    key,
    disk,
    log,
    lostState: hasLostState(dir),
    isLatestDisk: trustDisk,
    onCommittee,
    onShards,
    onDamage,
  })
  atClose(() => replica.stop())
  disk.onDamage = (detail) => replica.condemn(detail)
  const scrubber = new Scrubber(replica, disk.db, log)
  atClose(() => scrubber.stop())
  watchForSnapshot(replica, folder, interrupt)
  const review = new ControlReview(config, voters, executor, replica)
  const settings = new LiveSettings(dir, stored, executor, replica, review)
  const problems = () => review.problems(settings.current)

  const health = new NodeHealth(folder, replica, disk, log)
  health.holdVotes('STARTING')
  await health.diskWatch.start()
  atClose(() => health.diskWatch.stop())

  const prechecker = config.signatureThread === 'on' ? new Prechecker(health, replica, SIGNATURE_THREAD) : undefined
  atClose(() => prechecker?.stop())
  const transport = await listen(folder, key, prechecker ?? health, log)
  atClose(() => transport.close())
  const started = new Promise<void>((done) => replica.start(done))

  let http = ''
  const status = (): NodeStatus => {
    const state = replica.status()
    const causes = new Map(transport.peers().map(({ key, problem }) => [key, problem]))
    return {
      network: { name: genesis.name, genesisHash: network },
      version: VERSION,
      nodeKey,
      pid: process.pid,
      http,
      links: transport.linkCount,
      freeDiskMb: health.diskWatch.freeMb,
      ...state,
      peers: state.peers.map((peer) => ({ ...peer, problem: causes.get(peer.key) })),
      shards: state.shards.map((shard) => ({ ...shard, problems: problemsWith(shard.name, transport.shardPeers()) })),
    }
  }
  const metrics = new Metrics()
  disk.onSync = (seconds) => metrics.fsyncSeconds.observe(seconds)
  const app = await createHttpServer(dir, config)
  atClose(() => app.close())
  serveStatus(app, status, metrics)
  const profile = () => profileOf(genesis, [], book.locate(replica.ledger.committee.members))
  serveExplorer(app, folder, { replica, genesis, state: folder.state, key, profile })
  const gateway = serveGateway(app, network)
  const updateGateway = (): void => {
    gateway.setMembers(book.locate(replica.ledger.committee.members))
    gateway.setShards(linked, member())
  }
  updateGateway()
  replica.watch(({ type }) => (type === 'epoch' || type === 'shards') && updateGateway())
  http = await listenHttp(app, config)
  atClose(
    await serveAdmin(dir, {
      status: async () => ({ ...status(), controls: await problems() }),
      setSettings: (change) => settings.set(change).then(() => log.info({ policy: change.policy }, 'settings changed')),
      backup: (withSettings) =>
        backupLines(disk.db, { network, nodeKey, settings: withSettings ? settings.current : {} }),
      job: (name, request) => jobLines(disk.db, name, request),
    }),
  )
  log.info({ version: VERSION, network, nodeKey, listen: transport.addresses, http }, 'started')

  async function connectAsNode(): Promise<Ledger> {
    const { connect } = await import('@psephos/sdk')
    return connect({ profile: profile(), signer: key })
  }

  async function becomeReady(): Promise<void> {
    await started
    scrubber.start()
    const enactor = new Enactor({ replica, clock: systemClock, log, connect: connectAsNode })
    atClose(() => enactor.stop())
    metrics.blockedBackfills = () => enactor.blockedBackfills
    watchExecutionVersion(replica, log, () => health.markOutdated())
    await checkNamesAtStart(replica, health, problems, log)
    for (let waitMs = 10; !replica.status().ready; waitMs = Math.min(waitMs + 1, 250)) {
      await sleep(waitMs)
      // A node that has been stopped is never ready, and its disk may be closed.
      if (health.isDraining) return new Promise(() => {})
    }
    await clearLostState(dir)
    await markLatestDisk(dir).catch((err) => log.warn({ err }, 'could not mark the database as the latest'))
    keepProfile(folder, replica, log)
    const { member, height } = replica.status()
    log.info({ member, height }, 'ready')
  }

  return {
    ready: becomeReady(),
    async stop() {
      const drained = health.drain()
      if (!replica.status().conditions.includes('DATABASE_DAMAGED')) await drained
      await close()
      log.info({}, 'stopped')
    },
  }
}

async function listen(folder: Folder, key: KeyPair, listener: LinkListener, log: Logger): Promise<Transport> {
  const { listen } = folder.config
  const onPeer = ({ name, shard, connected, problem }: PeerState): void =>
    log.info({ peer: name, shard, problem }, connected ? 'reached a member' : 'cannot reach a member')
  return openTransport({ network: folder.network, key, listen, listener, onPeer }).catch((error: Error) => {
    const [, code, where] = /listen (E[A-Z]+): .* (\S+)$/m.exec(error.message) ?? []
    if (!code) throw error
    const cause = code === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${code})`
    throw new NodeError('PORT_IN_USE', `the port ${where} ${cause}: free it, or change listen in config.json`)
  })
}

/** Keeps the folder's profile up to date with the membership, for applications and for nodes that join. */
function keepProfile({ dir, genesis }: Folder, replica: Replica, log: Logger): void {
  const { epochs } = replica.ledger.archive
  const write = (): unknown =>
    writeJsonFile(
      pathsOf(dir).profile,
      profileOf(genesis, [], epochs.current.members, epochs.mark, epochs.current.statedFaults),
      {
        replace: true,
      },
    ).catch((err) => log.warn({ err }, 'could not update the profile'))
  if (epochs.mark) write()
  replica.watch((event) => event.type === 'epoch' && write())
}
