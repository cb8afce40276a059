import { fileURLToPath } from 'node:url'
import type { Artifact } from '../code/artifact.js'
import { buildContract } from '../code/build.js'

/** The files of contracts/governance/ that every ledger starts with. */
const BUILT_INS = ['identity.ts', 'members.ts', 'proposals.ts', 'registry.ts', 'shards.ts']

export default async function buildBuiltIns(): Promise<Artifact[]> {
  const folder = new URL('../../../../../contracts/governance/', import.meta.url)
  const built = await Promise.all(BUILT_INS.map((file) => buildContract(fileURLToPath(new URL(file, folder)))))
  return built.map(({ artifact }) => artifact)
}
