import { existsSync } from 'node:fs'
import { readJsonFile, stamp, writeJsonFile } from '@psephos/sdk/files'
import * as v from 'valibot'
import { NodeError } from '../node-error.js'
import { pathsOf } from './paths.js'

/** This member's private settings, by policy, as JSON. */
export type Settings = Record<string, unknown>

export interface SettingsChange {
  policy: string
  settings: unknown
  /** The policy may be one that this node has not seen deployed yet. Its settings are then checked when it is. */
  inAdvance?: boolean
}

/** One policy's settings, as JSON. */
export const SETTINGS_BYTES = 16 * 1024 * 1024

export function checkSettingsSize({ policy, settings }: SettingsChange): void {
  const sizeBytes = Buffer.byteLength(JSON.stringify(settings) ?? '')
  if (sizeBytes <= SETTINGS_BYTES) return
  throw new NodeError(
    'INVALID_ARGUMENT',
    `the settings of ${policy} have ${sizeBytes} bytes, over the limit of ${SETTINGS_BYTES}`,
  )
}

/** Not `v.record`, which drops a policy named `constructor`. */
export const settingsSchema = v.custom<Settings>(
  (value) => typeof value === 'object' && value !== null && !Array.isArray(value),
  'expected an object',
)
const schema = v.object({ ...stamp('psephos-settings'), policies: settingsSchema })

export async function readSettings(dir: string): Promise<Settings> {
  const path = pathsOf(dir).settings
  return existsSync(path) ? (await readJsonFile(path, schema, '', { secret: true })).policies : {}
}

export function writeSettings(dir: string, policies: Settings): Promise<void> {
  const file = { format: 'psephos-settings', version: 1, policies }
  return writeJsonFile(pathsOf(dir).settings, file, { secret: true, replace: true })
}
