import { isIPv6 } from 'node:net'
import { SHARDS_KEY, shardsIn } from '@psephos/protocol/shards'
import { readJsonFile, writeJsonFile } from '@psephos/sdk/files'
import * as v from 'valibot'
import type { NodeConfig } from './config.js'
import { readFolder, type Folder } from './folder.js'
import { pathsOf } from './paths.js'

const LOCAL_HOSTS: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' }

/** Where people most likely reach a node. With a name and no certificate, that is a proxy. */
function explorerAddressOf({ httpHost, httpPort, httpNames: [name], tlsCertificate }: NodeConfig): string | undefined {
  if (name && !tlsCertificate) return `https://${name}`
  const host = name ?? LOCAL_HOSTS[httpHost] ?? httpHost
  const scheme = tlsCertificate ? 'https' : 'http'
  return httpPort === 0 ? undefined : `${scheme}://${isIPv6(host) ? `[${host}]` : host}:${httpPort}`
}

function entryOf({ state, config }: Folder): NodeConfig['explorers'] {
  const address = explorerAddressOf(config)
  return address ? { [shardsIn({ get: () => new Map(state).get(SHARDS_KEY) }).name]: address } : {}
}

/** An address that the operator has set stays, and so does all else in the file. */
async function addExplorers({ dir }: Folder, added: NodeConfig['explorers']): Promise<void> {
  const path = pathsOf(dir).config
  const file = await readJsonFile(path, v.record(v.string(), v.any()), '')
  await writeJsonFile(path, { ...file, explorers: { ...added, ...file.explorers } }, { replace: true })
}

/** Has the explorers of a member's node in a new shard, and of its node in the shard that founded it, lead to each other. */
export async function introduceExplorers(dir: string, parentDir: string): Promise<void> {
  const [folder, parent] = await Promise.all([readFolder(dir), readFolder(parentDir)])
  await addExplorers(folder, { ...parent.config.explorers, ...entryOf(parent) })
  await addExplorers(parent, entryOf(folder))
}
