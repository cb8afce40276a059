import { existsSync } from 'node:fs'
import type { KeyPair, Member } from '@psephos/core'
import { everyInterface, pathsOf, type NodeConfig } from '@psephos/node'
import { generateKey, loadKey, saveKey } from '@psephos/sdk/keys'
import type { Command } from 'commander'
import { UsageError, wholeNumber } from '../../frame/command.js'
import { dirOption, type FolderOptions } from '../../frame/node-folder.js'

/** What `node init`, `node join` and `shard join` share. */
export interface SetUpOptions extends FolderOptions {
  port?: number
  httpPort?: number
}

export function addSetUpOptions(command: Command, httpPort = '7480'): Command {
  return command
    .addOption(dirOption())
    .option('--port <port>', "the libp2p port (default: that of the member's first address)", wholeNumber(1, 65535))
    .option('--http-port <port>', `the HTTP port, on loopback (default: ${httpPort})`, wholeNumber(0, 65535))
}

export async function keepOrMakeKey(dir: string, passphrase?: string): Promise<{ key: KeyPair; isNew: boolean }> {
  const path = pathsOf(dir).key
  if (existsSync(path)) return { key: await loadKey(path, { passphrase }), isNew: false }
  const key = generateKey()
  await saveKey(path, key, { passphrase })
  return { key, isNew: true }
}

export function refuseIfSetUp(dir: string): void {
  const { config, db } = pathsOf(dir)
  if (existsSync(config) || existsSync(db)) {
    throw new UsageError(`${dir} already holds a node: start it with \`psephos node start\`, or give another --dir`)
  }
}

/** A node whose only address is on loopback listens there alone. One with none, such as an observer, only dials. */
export function configFor({ port, httpPort }: SetUpOptions, own: Member | undefined): Partial<NodeConfig> {
  if (!own && !port) return { listen: [], httpPort }
  const [, family = 'ip4', host = '', ownPort] = /^\/(\w+)\/(.+)\/tcp\/(\d+)$/.exec(own?.addresses[0] ?? '') ?? []
  const isLocal = own?.addresses.length === 1 && /^(127(\.\d+){3}|::1)$/.test(host)
  const chosen = port ?? ownPort!
  return {
    listen: isLocal ? [`/${family.endsWith('6') ? 'ip6' : 'ip4'}/${host}/tcp/${chosen}`] : everyInterface(chosen),
    httpPort,
  }
}
