import { join } from 'node:path'
import { openDatabase } from '@psephos/node'
import { root } from '../cluster/index.js'

export const STORE = join(root, 'test/operations/contracts/store.ts')

/** For a node that is stopped. */
export async function withDatabase(dir: string, use) {
  const disk = await openDatabase(dir)
  try {
    return await use(disk.db)
  } finally {
    await disk.close()
  }
}

export const failure = (promise) =>
  Promise.resolve(promise).then(
    (value) => Promise.reject(new Error('expected a failure', { cause: value })),
    (error) => error,
  )

export async function collect(stream) {
  const items = []
  for await (const item of stream) items.push(item)
  return items
}
