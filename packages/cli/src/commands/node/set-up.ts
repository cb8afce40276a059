import { existsSync } from 'node:fs'
import type { Member } from '@psephos/core'
import { everyInterface, pathsOf, type NodeConfig } from '@psephos/node'
import type { Command } from 'commander'
import { UsageError, wholeNumber } from '../../frame/command.js'
import { dirOption, type FolderOptions } from '../../frame/node-folder.js'

/** What `node init` and `node join` share. */
export interface SetUpOptions extends FolderOptions {
  port?: number
  httpPort?: number
}

export function addSetUpOptions(command: Command): Command {
  return command
    .addOption(dirOption())
    .option('--port <port>', "the libp2p port (default: that of the member's first address)", wholeNumber(1, 65535))
    .option('--http-port <port>', 'the HTTP port, on loopback (default: 7480)', wholeNumber(0, 65535))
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
