/** A network whose large payments wait for a second treasurer. */
import { join } from 'node:path'
import { generateKey, saveKey } from 'psephos'
import { root, startCluster } from '../cluster/index.js'

export const FILES = ['settlement.ts', 'settlement-rules.ts'].map((file) => join(root, 'test/explorer/contracts', file))
const TREASURERS = ['tess', 'tom', 'tina']

export async function startSettlement(nodes: number) {
  const cluster = await startCluster({ files: FILES, args: ['--nodes', `${nodes}`] })
  const users = [...TREASURERS, 'clerk'].map((name) => ({
    name,
    key: generateKey(),
    roles: TREASURERS.includes(name) ? ['treasurer'] : [],
  }))
  await Promise.all(users.map(({ name, key }) => saveKey(cluster.keyPath(name), key)))
  await (await cluster.connect('officer-1')).users.add(users)
  return cluster
}
