/** What the sandbox's engine does for its guest: it turns values into value text, and back. */
import { FAILED, Form, FORMS } from '@psephos/contract/calls'
import type { Library } from '@psephos/contract/guest'
import { parseBytes } from '@psephos/core'
import type { Host } from '@psephos/sandbox'

export function trade(host: Host, { print, refuse }: Library, op: number, a: unknown, b: unknown): unknown {
  const first = op & Form.a ? print(a) : `${a ?? ''}`
  const answer = op & Form.echo ? first : host(op & ~FORMS, first, op & Form.b ? print(b) : `${b ?? ''}`)
  if (answer === undefined || !(op & Form.answer)) return answer
  return answer[0] === FAILED ? refuse(answer) : parse(answer)
}

/** `decodeValue` with no limit on depth, as a page of rows is deeper than its rows. */
export function parse(text: string): unknown {
  return revive(JSON.parse(text))
}

function revive(json: unknown): unknown {
  if (typeof json !== 'object' || json === null) return json
  if (Array.isArray(json)) return json.map(revive)
  if ('$n' in json) return BigInt(json.$n as string)
  if ('$b' in json) return parseBytes(json.$b as string)
  if ('$u' in json) return undefined
  return Object.fromEntries(Object.entries(json).map(([key, item]) => [key.replace(/^\$/, ''), revive(item)]))
}
