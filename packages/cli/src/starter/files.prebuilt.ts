import { readFile } from 'node:fs/promises'

const FILES = ['README.md', 'client.ts', 'contracts/token.ts', 'contracts/token-rules.ts', 'test/token.test.ts']

/** The text of examples/starter, by path. */
export default async function readStarter(): Promise<Record<string, string>> {
  const folder = new URL('../../../../examples/starter/', import.meta.url)
  const texts = await Promise.all(FILES.map((file) => readFile(new URL(file, folder), 'utf8')))
  return Object.fromEntries(FILES.map((file, index) => [file, texts[index]!]))
}
