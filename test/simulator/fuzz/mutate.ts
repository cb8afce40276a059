import type { Random } from '../world/random.js'

type Json = unknown
const NASTY: Json[] = [null, true, -1, 0, 1, 0.5, 4095, 4096, 2 ** 30, 2 ** 32, 2 ** 53 - 1, 2 ** 53, 1e308]
NASTY.push('', '\0', '\ud800', '__proto__', 'constructor', '~', 'x'.repeat(5000), [], [[]], [null], {}, { length: 1 })
NASTY.push({ toString: null })

/** Every array and object inside a document, itself included. */
export function containersOf(json: Json): Record<string, Json>[] {
  if (typeof json !== 'object' || json === null) return []
  return [json as Record<string, Json>, ...Object.values(json).flatMap(containersOf)]
}

/** A copy with one place changed, most often only a little: near misses get furthest into a decoder. */
export function mutateJson(json: Json, random: Random): Json {
  const root = JSON.parse(JSON.stringify([json])) as Json[]
  const places = containersOf(root).flatMap((parent) => Object.keys(parent).map((name) => ({ parent, name })))
  const { parent, name } = random.pick(places)
  const value = parent[name]
  const donor = random.pick(places)
  const change = random.weighted({ nudge: 5, nasty: 2, transplant: 2 })
  if (change === 'nasty') parent[name] = random.pick(NASTY)
  else if (change === 'transplant') parent[name] = JSON.parse(JSON.stringify(donor.parent[donor.name]))
  else parent[name] = nudged(value, random)
  return root[0]
}

function nudged(value: Json, random: Random): Json {
  if (typeof value === 'number') return random.pick([value + 1, value - 1, value + 4096, value * 2, 0, 2 ** 53 - 1])
  if (typeof value === 'boolean') return !value
  if (typeof value === 'string') {
    const at = random.between(0, value.length)
    return value.slice(0, at) + random.pick([...'0aA7-', '']) + value.slice(at + 1)
  }
  if (!Array.isArray(value)) return random.pick(NASTY)
  const at = random.between(0, value.length - 1)
  return random.pick([value.toSpliced(at, 1), value.toSpliced(at, 0, value[at]), value.toReversed(), []])
}

/** JSON text, changed in its structure or, now and then, in its characters. */
export function mutateText(text: string, random: Random): string {
  if (random.chance(0.9)) {
    let json = JSON.parse(text) as Json
    do json = mutateJson(json, random)
    while (random.chance(0.2))
    return JSON.stringify(json)
  }
  const at = random.between(0, text.length)
  const inserted = random.pick(['', '"', ',', ']', '\\', '-', 'e9', '['.repeat(10_000)])
  return text.slice(0, at) + inserted + (random.chance(0.7) ? text.slice(at + random.between(0, 3)) : '')
}
