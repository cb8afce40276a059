import leven from 'leven'

const plain = (name: string): string => name.toLowerCase().replace(/[-_\s]/g, '')
const sorted = (name: string): string => [...name].sort().join('')

export function nearest(name: string, known: Iterable<string>): string | undefined {
  let best: { name?: string; distance: number } = { distance: Infinity }
  const wanted = name.toLowerCase()
  for (const candidate of known) {
    const distance = leven(wanted, candidate.toLowerCase())
    if (distance < best.distance) best = { name: candidate, distance }
  }
  return best.name
}

/** Whether `name` looks like a slip for `other`. Names that differ only in a number, as `bond-2` does, are siblings. */
export function isMisspelling(name: string, other: string): boolean {
  const [typed, meant] = [plain(name), plain(other)]
  if (typed === meant) return true
  if (typed.replace(/v?\d+/g, '') === meant.replace(/v?\d+/g, '')) return false
  // Two changes make another word of a short one, unless they are two letters swapped.
  return leven(typed, meant) <= (meant.length > 4 || sorted(typed) === sorted(meant) ? 2 : 1)
}

export function suggestion(name: string, known: Iterable<string>): string {
  const found = nearest(name, known)
  return found === undefined ? '' : `; the nearest is ${found}`
}
