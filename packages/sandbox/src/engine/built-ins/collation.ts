/** Unicode's default order of the printable ASCII characters, but for capitals, which only break ties. */
const ORDER = ' _-,;:!?.\'"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz'
const OTHER = /[^ -~]/

/** `localeCompare` in English; undefined where that takes Unicode's tables, which differ between versions of Node. */
export function collate(a: string, b: string): number | undefined {
  if (a === b) return 0
  if (OTHER.test(a) || OTHER.test(b)) return undefined
  const [x, y] = [a.toLowerCase(), b.toLowerCase()]
  if (x === y) return a < b ? 1 : -1
  let at = 0
  while (x[at] === y[at]) at++
  if (at === x.length || at === y.length) return Math.sign(x.length - y.length)
  return Math.sign(ORDER.indexOf(x[at]!) - ORDER.indexOf(y[at]!))
}
