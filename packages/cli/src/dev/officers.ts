/** A dev consortium approves its own changes. */
import { existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { findRunningNode, troubleWith } from '@psephos/node'
import { connect, loadKey, type Ledger } from '@psephos/sdk'
import { deployWith, linkWith, listShards } from '@psephos/sdk/governance'
import { artifactsFor, type DevBuilt } from './contracts.js'
import type { DevNetwork, DevNode, DevShard } from './network.js'

const LOOK_MS = 100
const HEARING_MS = 120_000

async function asOfficers<T>(
  network: DevNetwork,
  { profile }: DevShard,
  work: (officers: Ledger[]) => Promise<T>,
): Promise<T> {
  const keyPaths = profile.members.map(({ name }) => network.keyPath(name.replace('member', 'officer')))
  const officers: Ledger[] = []
  try {
    for (const path of keyPaths.filter((path, index) => index === 0 || existsSync(path))) {
      officers.push(await connect({ profile, signer: await loadKey(path) }))
    }
    return await work(officers)
  } finally {
    await Promise.all(officers.map((officer) => officer.close()))
  }
}

/** Gives the names of the contracts whose code changed in any of these shards. */
export async function deployAsOfficers(network: DevNetwork, shards: DevShard[], built: DevBuilt[]): Promise<string[]> {
  async function deployIn(shard: DevShard): Promise<string[]> {
    const artifacts = artifactsFor(shard.name, built)
    if (artifacts.length === 0) return []
    return (await asOfficers(network, shard, (officers) => deployWith(officers, artifacts))).map(({ name }) => name)
  }
  const names: string[] = []
  for (const result of await Promise.allSettled(shards.map(deployIn))) {
    if (result.status === 'fulfilled') names.push(...result.value)
    else {
      const { code, message } = result.reason as NodeJS.ErrnoException
      if (code !== 'CONTRACT_FAILED') throw result.reason
      throw Object.assign(new Error(`${message} (to start with an empty ledger, remove ${network.dir})`), { code })
    }
  }
  return [...new Set(names)]
}

/** Links every pair that has never been linked, and waits until a spanning transaction can commit. */
export async function linkAsOfficers(network: DevNetwork, shards: DevShard[]): Promise<void> {
  const unlinked = new Set<string>()
  async function linkToOthers(shard: DevShard): Promise<void> {
    await asOfficers(network, shard, async (officers) => {
      const { links } = await listShards(officers[0]!)
      for (const other of shards.filter((other) => other !== shard)) {
        const link = links.find(({ genesisHash }) => genesisHash === other.profile.genesisHash)
        if (!link) await linkWith(officers, other)
        else if (!link.isLinked) unlinked.add(`${shard.name} ${other.name}`)
      }
    })
  }
  await Promise.all(shards.map(linkToOthers))
  for (const shard of shards) {
    const isLinked = ({ name }: DevShard): boolean =>
      name !== shard.name && !unlinked.has(`${shard.name} ${name}`) && !unlinked.has(`${name} ${shard.name}`)
    for (const node of shard.nodes) await waitToHear(node, shards.filter(isLinked))
  }
}

async function waitToHear({ dir }: DevNode, others: DevShard[]): Promise<void> {
  const endMs = performance.now() + HEARING_MS
  for (const { name } of others) {
    for (;;) {
      const status = await (await findRunningNode(dir))?.status()
      // A vote may have removed its member.
      if (status && status.member === undefined) return
      const shard = status?.shards.find((shard) => shard.name === name)
      if (shard?.isHeard) break
      if (performance.now() > endMs) {
        throw new Error(`the node in ${dir} does not hear ${name}: ${shard ? troubleWith(shard) : 'it has no link'}`)
      }
      await sleep(LOOK_MS)
    }
  }
}
