import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { faultsOf, quorumsOf } from '@psephos/core'

/** What the model of this committee's fallback finds, up to a view. `change` overrides the table. */
export function verdictOn(n: number, f: number, lastView: number, broken?: string, change = {}): string {
  const quorums = { ...quorumsOf(n, faultsOf(n, f)), ...change }
  const script = fileURLToPath(new URL('fallbacks.js', import.meta.url))
  const output = execFileSync(process.execPath, [script, JSON.stringify([{ quorums, f, lastView, broken }])])
  return JSON.parse(String(output))[0]
}
