import { randomBytes, timingSafeEqual } from 'node:crypto'
import { rm } from 'node:fs/promises'
import { Readable } from 'node:stream'
import { writeJsonFile } from '@psephos/sdk/files'
import { pathsOf } from '../folder/paths.js'
import { SETTINGS_BYTES, type SettingsChange } from '../folder/settings.js'
import { createFastify } from '../http/fastify.js'
import type { NodeStatus } from '../status.js'
import type { JobName } from './jobs.js'

export interface Admin {
  status(): Promise<NodeStatus>
  setSettings(change: SettingsChange): Promise<void>
  backup(withSettings: boolean): AsyncIterable<string>
  job(name: JobName, request: unknown): AsyncIterable<string>
}

/** The largest request is a policy's settings, with its name. */
const BODY_BYTES = SETTINGS_BYTES + 1024

/**
 * How `psephos` commands reach a running node: a port of its own on loopback, whatever the configuration says, and a
 * token that only the folder's owner can read.
 */
export async function serveAdmin(dir: string, admin: Admin): Promise<() => Promise<void>> {
  const token = randomBytes(32).toString('hex')
  const expected = Buffer.from(`Bearer ${token}`)
  const app = createFastify({ bodyLimit: BODY_BYTES })
  app.addHook('onRequest', (request, reply, next) => {
    const given = Buffer.from(request.headers.authorization ?? '')
    if (given.length === expected.length && timingSafeEqual(given, expected)) next()
    else void reply.code(401).send({ message: 'the token is wrong' })
  })
  app.get('/status', () => admin.status())
  app.post<{ Body: { withSettings: boolean } }>('/backup', async ({ body }) =>
    Readable.from(admin.backup(body.withSettings), { objectMode: false }),
  )
  app.post<{ Body: SettingsChange }>('/settings', async ({ body }) => {
    await admin.setSettings(body)
    return {}
  })
  app.post<{ Body: { name: JobName; request: unknown } }>('/job', async ({ body }) =>
    Readable.from(admin.job(body.name, body.request), { objectMode: false }),
  )
  const url = await app.listen({ host: '127.0.0.1', port: 0 })
  const path = pathsOf(dir).control
  const file = { format: 'psephos-control', version: 1, pid: process.pid, url, token }
  await writeJsonFile(path, file, { secret: true, replace: true })
  return async () => {
    await rm(path, { force: true })
    await app.close()
  }
}
