import { profileSchema, type Profile } from '../profile.js'
import { readJsonFile } from './disk.js'

export function loadProfile(path: string | URL): Promise<Profile> {
  return readJsonFile(
    path,
    profileSchema,
    "start a local network with `psephos dev`, or name your consortium's profile",
  )
}
