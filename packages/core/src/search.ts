/** In a list whose items that are `before` all come first, the index of the first that is not. */
export function partitionPoint<T>(sorted: readonly T[], before: (item: T) => boolean): number {
  let low = 0
  for (let high = sorted.length; low < high;) {
    const middle = (low + high) >> 1
    if (before(sorted[middle]!)) low = middle + 1
    else high = middle
  }
  return low
}
