import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client'
import type { ShardStatus } from '@psephos/protocol'
import { shardsInUse, type NodeStatus } from '../status.js'

/** Each is reported as 0 while it is absent, so that an alert can tell "cleared" from "never scraped". */
const CONDITIONS =
  'STARTING NO_QUORUM NOT_SEALING WAITING_FOR_SHARD BEHIND AHEAD LOST_STATE DISK_IN_DOUBT CLOCK_SKEW BACKPRESSURE BLOCK_DAMAGED DATABASE_DAMAGED DISK_LOW OUTDATED UNKNOWN_NAME DRAINING'.split(
    ' ',
  )

const GAUGES: Record<string, [help: string, read: (status: NodeStatus) => number]> = {
  ready: ['1 while the node serves, and votes if it is a member', ({ ready }) => Number(ready)],
  height: ['The last sealed block', ({ height }) => height],
  epoch: ['The number of membership changes', ({ epoch }) => epoch],
  seal_age_seconds: ["How far sealing trails the ledger's time", ({ timeUs, sealedUs }) => (timeUs - sealedUs) / 1e6],
  behind_seconds: ["How far this node's seal trails other members'", ({ behindMs }) => behindMs / 1000],
  unsealed_attempts: ['Attempts held in memory', ({ unsealedAttempts }) => unsealedAttempts],
  links: ['Open libp2p links', ({ links }) => links],
  disk_free_bytes: ["Free space under the node's folder", ({ freeDiskMb }) => freeDiskMb * 2 ** 20],
}

const SHARD_GAUGES: Record<string, [help: string, read: (shard: ShardStatus) => number]> = {
  members: ['How many members the other shard has', ({ members }) => members],
  connected_members: ['How many of them a link is open to', ({ connected }) => connected],
  heard: ['1 while the other shard is known to be sealing', ({ isHeard }) => Number(isHeard)],
  waiting_attempts: ["Attempts that keep this shard from sealing until the other's decision", ({ waiting }) => waiting],
}

const snakeCase = (name: string): string => name.replace(/[A-Z]/g, '_$&').toLowerCase()

/** Everything but fsyncs and backfills is read from the node's status when Prometheus asks. */
export class Metrics {
  readonly #lasting = new Registry()
  readonly fsyncSeconds = new Histogram({
    name: 'psephos_fsync_seconds',
    help: 'How long a batch takes to reach the disk',
    buckets: [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1],
    registers: [this.#lasting],
  })
  blockedBackfills = (): number => 0

  constructor() {
    // The default wakes an idle node a hundred times a second.
    collectDefaultMetrics({ register: this.#lasting, eventLoopMonitoringPrecision: 250 })
  }

  async render(status: NodeStatus): Promise<{ type: string; text: string }> {
    const registry = new Registry()
    const about = (name: string, help: string) => ({ name: `psephos_${name}`, help, registers: [registry] })
    const labelled = (name: string, help: string, ...labelNames: string[]) =>
      new Gauge({ ...about(name, help), labelNames })

    for (const [name, [help, read]] of Object.entries(GAUGES)) new Gauge(about(name, help)).set(read(status))
    for (const [name, count] of Object.entries(status.counters)) {
      new Counter(about(`${snakeCase(name)}_total`, `${snakeCase(name).replaceAll('_', ' ')} since the start`)).inc(
        count,
      )
    }
    new Gauge(about('blocked_backfills', 'Contracts with a new index that a row holds up')).set(this.blockedBackfills())
    labelled('info', 'Which node this is', 'version', 'member', 'network', 'shard')
      .labels(status.version, status.member ?? '', status.network.genesisHash, status.shard)
      .set(1)
    const conditions = labelled('condition', '1 while the condition holds', 'condition')
    for (const condition of CONDITIONS) conditions.labels(condition).set(0)
    for (const condition of status.conditions) conditions.labels(condition).set(1)
    const connected = labelled('peer_connected', '1 while a link to the member is open', 'member')
    for (const peer of status.peers) connected.labels(peer.member).set(Number(peer.connected))
    const shards = shardsInUse(status)
    for (const [name, [help, read]] of Object.entries(SHARD_GAUGES)) {
      const gauge = labelled(`shard_${name}`, help, 'other')
      for (const shard of shards) gauge.labels(shard.name).set(read(shard))
    }
    return { type: registry.contentType, text: await Registry.merge([this.#lasting, registry]).metrics() }
  }
}
