import { access, constants, realpath, stat } from 'node:fs/promises'
import type { EpochMark } from '@psephos/core'
import * as v from 'valibot'
import { profileWriters } from '../connection/memory.js'
import { profileSchema, type Profile } from '../profile.js'
import { readJsonFile, writeJsonFile } from './disk.js'

const REMEDY = "start a local network with `psephos dev`, or name your consortium's profile"

export async function loadProfile(path: string | URL): Promise<Profile> {
  const profile = await readJsonFile(path, profileSchema, REMEDY)
  // A profile that cannot be written still works, and only forgets.
  const file = await realpath(path).catch(() => undefined)
  if (file) profileWriters.set(profile, (epoch) => writeEpoch(file, profile.genesisHash, epoch).catch(() => {}))
  return profile
}

/** The file may have changed since it was loaded, and may hold fields of its owner's. */
async function writeEpoch(file: string, genesisHash: string, epoch: EpochMark): Promise<void> {
  await access(file, constants.W_OK)
  const stored = await readJsonFile(file, v.looseObject(profileSchema.entries), REMEDY)
  if (stored.genesisHash !== genesisHash || epoch.number <= (stored.epoch?.number ?? 0)) return
  // Its gateways' URLs may hold passwords.
  const secret = ((await stat(file)).mode & 0o044) === 0
  await writeJsonFile(file, { ...stored, version: 2, epoch }, { replace: true, secret })
}
