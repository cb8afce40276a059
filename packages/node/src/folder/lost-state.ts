import { existsSync, readFileSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { writeJsonFile } from '@psephos/sdk/files'
import { pathsOf } from './paths.js'

/** The mark on a folder whose key may have cast votes that its database does not hold. */
export function markLostState(dir: string, cause: string): Promise<void> {
  return writeJsonFile(pathsOf(dir).lostState, { format: 'psephos-lost-state', version: 1, cause }, { replace: true })
}

export function hasLostState(dir: string): boolean {
  return existsSync(pathsOf(dir).lostState)
}

export function hasLostStateAs(dir: string, cause: string): boolean {
  return hasLostState(dir) && readFileSync(pathsOf(dir).lostState, 'utf8').includes(cause)
}

export function clearLostState(dir: string): Promise<void> {
  return rm(pathsOf(dir).lostState, { force: true })
}
