import { existsSync } from 'node:fs'
import { open, readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { loadPublicKey } from '@psephos/sdk/keys'
import { redactUrls } from '@psephos/sdk/redact'
import { openTransport, type PeerState } from '@psephos/transport'
import { findRunningNode } from '../admin/client.js'
import { lacksCurrent } from '../damage/files.js'
import { damageOf, DatabaseDamaged } from '../damage/mark.js'
import { readAddressBook } from '../folder/address-book.js'
import { readConfig } from '../folder/config.js'
import { readFolder, type Folder } from '../folder/folder.js'
import { pathsOf } from '../folder/paths.js'
import { readSettings } from '../folder/settings.js'
import { loadVoters, stopVoters } from '../folder/voters.js'
import { describeShard, shardsInUse, troubleWith, type LinkedShardStatus, type NodeStatus } from '../status.js'
import { VERSION } from '../version.js'
import { freeDiskMb } from './disk-watch.js'

export interface Finding {
  check: string
  ok: boolean
  detail: string
}

const DIAL_MS = 5000
const FSYNCS = 9
/** A vote waits for an fsync, and a driver only briefly for a vote. */
const SLOW_FSYNC_MS = 50

/** Each check gives what it found, or throws what is wrong. */
async function runCheck(check: string, run: () => Promise<string> | string): Promise<Finding> {
  try {
    return { check, ok: true, detail: await run() }
  } catch (error) {
    return { check, ok: false, detail: redactUrls((error as Error).message) }
  }
}

async function checkDisk({ dir, config }: Folder): Promise<string> {
  const freeMb = await freeDiskMb(dir)
  if (freeMb < config.minFreeDiskMb) throw new Error(`${freeMb} MB free, under ${config.minFreeDiskMb}: make room`)
  const path = join(dir, 'fsync-probe')
  const file = await open(path, 'w')
  const timesMs: number[] = []
  try {
    while (timesMs.length < FSYNCS) {
      const startMs = performance.now()
      await file.write('probe')
      await file.datasync()
      timesMs.push(performance.now() - startMs)
    }
  } finally {
    await file.close()
    await rm(path)
  }
  const medianMs = timesMs.sort((a, b) => a - b)[FSYNCS >> 1]!
  const found = `${freeMb} MB free, and an fsync takes ${medianMs.toFixed(1)} ms`
  if (medianMs > SLOW_FSYNC_MS) throw new Error(`${found}: use a faster disk`)
  return found
}

/** It does not open the database, which would keep the node from starting. */
async function checkDatabase({ dir }: Folder): Promise<string> {
  const { db } = pathsOf(dir)
  if (!existsSync(db)) return 'none yet'
  const damage = damageOf(db) ?? (lacksCurrent(db) && 'the file CURRENT is missing')
  if (damage) throw new DatabaseDamaged(db, damage)
  const kept = (await readdir(dir)).filter((name) => name.startsWith('db.damaged-'))
  return `no damage is known${kept.length > 0 ? `; it replaced ${kept.join(', ')}, which you may remove` : ''}`
}

function checkClock({ genesis }: Folder, status: NodeStatus | undefined): string {
  const offsetsMs = (status?.peers ?? []).flatMap(({ clockOffsetMs }) => clockOffsetMs ?? []).sort((a, b) => a - b)
  const offsetMs = offsetsMs[offsetsMs.length >> 1]
  if (offsetMs === undefined) return 'not compared: that takes a running node, and a peer'
  const found = `${Math.abs(offsetMs)} ms ${offsetMs > 0 ? 'behind' : 'ahead of'} the other members', as far as heartbeats show`
  if (Math.abs(offsetMs) > genesis.timing.aheadMs / 2) throw new Error(`${found}: synchronise it with NTP`)
  return found
}

function checkShard(shard: LinkedShardStatus, { timeUs }: NodeStatus): Finding {
  const check = `shard ${shard.name}`
  // A seal trails its own shard's time, so the clocks differ by more than this.
  const aheadMs = Math.round((shard.sealedUs - timeUs) / 1000)
  if (aheadMs > 0) {
    return {
      check,
      ok: false,
      detail: `its time is over ${aheadMs} ms ahead of this shard's: synchronise both with NTP`,
    }
  }
  return { check, ok: !troubleWith(shard) && shard.connected === shard.members, detail: describeShard(shard) }
}

function checkNode(status: NodeStatus | undefined): string {
  if (!status) return 'not running'
  if (status.conditions.length > 0) throw new Error(status.conditions.join(', '))
  if (status.version !== VERSION) throw new Error(`it runs Psephos ${status.version}: restart it to run ${VERSION}`)
  return `ready, at block ${status.height}, on Psephos ${VERSION}`
}

async function checkVoters({ dir, config }: Folder): Promise<string> {
  const voters = await loadVoters(dir, config.voters, { info() {}, warn() {} })
  const faults = voters.flatMap(({ path, fault }) => (fault ? `${path} fails: ${fault.message}` : []))
  await stopVoters(voters)
  if (faults.length > 0) throw new Error(faults.join('; '))
  return `${voters.length} loaded`
}

function checkControls(status: NodeStatus | undefined): string {
  if (!status?.controls) return 'not compared with the ledger: that takes a running node'
  const found = status.controls.map(({ control, problem }) => `${control}: ${problem}`).join('; ')
  if (status.controls.some(({ isMistake }) => isMistake)) throw new Error(found)
  return found || 'all that they name is on the ledger'
}

/** Dials as a client would. A link opens only to the right node key, on the same network and protocol version. */
async function dialMembers(folder: Folder, isRunning: boolean): Promise<PeerState[]> {
  const book = await readAddressBook(folder)
  const listener = { opened() {}, received() {}, closed() {} }
  const transport = await openTransport({ network: folder.network, listener })
  const members = book.locate(book.lastKnown).filter(({ key }) => isRunning || key !== folder.nodeKey)
  transport.setPeers(members)
  const isSettled = ({ connected, problem }: PeerState, index: number): boolean =>
    connected || (problem !== undefined && members[index]!.addresses.length <= 1)
  const deadlineMs = performance.now() + DIAL_MS
  while (!transport.peers().every(isSettled) && performance.now() < deadlineMs) await sleep(20)
  const peers = transport.peers()
  await transport.close()
  return peers
}

export async function examine(dir: string): Promise<Finding[]> {
  await readConfig(dir, process.env)
  const key = await runCheck('key', () => loadPublicKey(pathsOf(dir).key).then(() => 'not open to other users'))
  if (!key.ok) return [key]
  const folder = await readFolder(dir)
  const status = await (await findRunningNode(dir))?.status()
  const findings = [
    await runCheck('node', () => checkNode(status)),
    key,
    await runCheck('settings', async () => Object.keys(await readSettings(dir)).join(', ') || 'none are set'),
    await runCheck('voters', () => checkVoters(folder)),
    await runCheck('controls', () => checkControls(status)),
    await runCheck('disk', () => checkDisk(folder)),
    await runCheck('database', () => checkDatabase(folder)),
    await runCheck('clock', () => checkClock(folder, status)),
  ]
  const reached = (await dialMembers(folder, status !== undefined)).map(({ name, connected, problem }) => {
    return { check: name, ok: connected, detail: connected ? 'reachable' : (problem ?? 'no answer') }
  })
  const shards = status ? shardsInUse(status).map((shard) => checkShard(shard, status)) : []
  return [...findings, ...reached, ...shards]
}
