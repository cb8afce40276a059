import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { root } from '../root.js'

const INPUTS = [
  'packages',
  'contracts',
  'web-explorer',
  'scripts',
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  'SECURITY.md',
]
const NOT_INPUTS = new Set(['node_modules', 'dist', 'test', '.psephos'])

function hashInto(hash, folder, isInput) {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (!isInput(entry.name)) continue
    const file = `${folder}${entry.name}`
    if (entry.isDirectory()) hashInto(hash, `${file}/`, (name) => !NOT_INPUTS.has(name))
    else hash.update(file.slice(root.length)).update(readFileSync(file))
  }
  return hash
}

/** Runs a step unless dist/ holds its output for these very sources. */
export async function ifChanged(name, step) {
  const stamp = `${root}dist/.${name}-inputs`
  const inputs = hashInto(createHash('sha256'), root, (entry) => INPUTS.includes(entry)).digest('hex')
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === inputs) return
  await step()
  writeFileSync(stamp, inputs)
}
