import { existsSync } from 'node:fs'
import { WrongStorage } from '@psephos/protocol'
import type { ClassicLevel } from 'classic-level'
import { storedBlocks } from '../audit/stored-blocks.js'
import { openDatabase, readFolder } from '../folder/folder.js'
import { pathsOf } from '../folder/paths.js'
import { NodeError } from '../node-error.js'
import { prune } from '../retention/prune.js'
import { ledgerIn } from '../storage/rows.js'
import { findRunningNode } from './client.js'

/** Long work on a node's database, which the node does while it runs, and the command itself otherwise. */
const JOBS = { prune, storedBlocks }

export type JobName = keyof typeof JOBS
type RequestOf<Name extends JobName> = Parameters<(typeof JOBS)[Name]>[1]
type ItemOf<Name extends JobName> = ReturnType<(typeof JOBS)[Name]> extends AsyncIterable<infer Item> ? Item : never
type Line = { item: unknown } | { error: { code: NodeError['code']; message: string } } | { end: true }

/** A job's items as lines of JSON, and then its end or its failure. */
export async function* jobLines(db: ClassicLevel, name: JobName, request: unknown): AsyncGenerator<string> {
  const line = (value: Line): string => `${JSON.stringify(value)}\n`
  try {
    for await (const item of JOBS[name](db, request as never)) yield line({ item })
    yield line({ end: true })
  } catch (error) {
    const { code, message } = error as NodeError
    yield line({ error: { code, message } })
  }
}

export async function* runJob<Name extends JobName>(
  dir: string,
  name: Name,
  request: RequestOf<Name>,
): AsyncGenerator<ItemOf<Name>> {
  const { network } = await readFolder(dir)
  const node = await findRunningNode(dir)
  if (node) return yield* itemsOf(await node.job(name, request))
  if (!existsSync(pathsOf(dir).db)) throw new NodeError('INVALID_FOLDER', `${dir} holds no ledger yet: start its node`)
  const disk = await openDatabase(dir)
  try {
    ledgerIn(disk.db).check(network)
    yield* JOBS[name](disk.db, request as never) as AsyncGenerator<ItemOf<Name>>
  } catch (error) {
    throw error instanceof WrongStorage
      ? new NodeError('INVALID_FOLDER', `${dir} was left as it is: ${error.message}`)
      : error
  } finally {
    await disk.close()
  }
}

async function* itemsOf<Item>(lines: AsyncIterable<string>): AsyncGenerator<Item> {
  for await (const text of lines) {
    const line = JSON.parse(text) as Line
    if ('end' in line) return
    if ('error' in line) throw new NodeError(line.error.code, line.error.message)
    yield line.item as Item
  }
  throw new NodeError('NOT_RUNNING', 'the node stopped before it had finished: run the command again')
}
