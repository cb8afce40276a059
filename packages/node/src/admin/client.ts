import { existsSync } from 'node:fs'
import { request, type IncomingMessage } from 'node:http'
import { json } from 'node:stream/consumers'
import { readJsonFile, stamp } from '@psephos/sdk/files'
import * as v from 'valibot'
import { pathsOf } from '../folder/paths.js'
import { checkSettingsSize, type SettingsChange } from '../folder/settings.js'
import { NodeError } from '../node-error.js'
import type { NodeStatus } from '../status.js'
import { linesOf } from '../storage/lines.js'

const schema = v.object({ ...stamp('psephos-control'), pid: v.number(), url: v.string(), token: v.string() })
const SILENCE_MS = 15_000

export interface RunningNode {
  pid: number
  status(): Promise<NodeStatus>
  setSettings(change: SettingsChange): Promise<void>
  backup(withSettings: boolean): Promise<AsyncIterable<Buffer>>
  /** Gives its lines. */
  job(name: string, request: unknown): Promise<AsyncIterable<string>>
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

/** Undefined if no node runs in this folder. */
export async function findRunningNode(dir: string): Promise<RunningNode | undefined> {
  const path = pathsOf(dir).control
  const file = await readJsonFile(path, schema, '', { secret: true }).catch((error) => {
    if (existsSync(path)) throw error
  })
  // A node that was killed leaves its file behind.
  if (!file || !isAlive(file.pid)) return undefined
  const { pid, url, token } = file

  async function ask(route: string, body?: object): Promise<IncomingMessage> {
    const headers = { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) }
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const sent = request(url + route, { method: body ? 'POST' : 'GET', headers, agent: false }, resolve)
      sent.setTimeout(SILENCE_MS, () => {
        sent.destroy(new NodeError('NOT_RUNNING', `the node in ${dir} (process ${pid}) does not answer: see its log`))
      })
      sent.on('error', reject).end(body && JSON.stringify(body))
    })
    if (response.statusCode === 200) return response
    throw new NodeError('INVALID_ARGUMENT', ((await json(response)) as Error).message)
  }

  const node: RunningNode = {
    pid,
    status: async () => (await json(await ask('/status'))) as NodeStatus,
    async setSettings(change) {
      // The node would close the connection before all of it was sent, and so before it could say why.
      checkSettingsSize(change)
      await json(await ask('/settings', change))
    },
    backup: (withSettings) => ask('/backup', { withSettings }),
    job: async (name, request) => linesOf(await ask('/job', { name, request })),
  }
  // After a restart of the machine or the container, another process may have the same id.
  return node.status().then(
    () => node,
    (error: NodeJS.ErrnoException) => (error.code?.startsWith('ECONN') ? undefined : Promise.reject(error)),
  )
}
