import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Voter } from '@psephos/contract'
import { NodeError } from '../node-error.js'

/** A voter that cannot be loaded stops the node from starting: without it, the node would approve what it would not. */
export function loadVoters(dir: string, files: readonly string[]): Promise<Voter[]> {
  return Promise.all(
    files.map(async (file) => {
      const path = resolve(dir, file)
      const module = await import(pathToFileURL(path).href).catch(({ message }: Error) => {
        throw new NodeError('INVALID_FOLDER', `the voter ${path} does not load: ${message}`)
      })
      const voter = module.default as Partial<Voter> | undefined
      if (typeof voter?.check !== 'function' || !Array.isArray(voter.governs) || !voter.timeoutMs) {
        throw new NodeError('INVALID_FOLDER', `the voter ${path} must say: export default defineVoter({ … })`)
      }
      return voter as Voter
    }),
  )
}
