export const below = (limit: number): number => Math.floor(Math.random() * limit)

/** The time to the next event of a Poisson process. */
export const exponential = (mean: number): number => -mean * Math.log(1 - Math.random())

/** Gives a function that picks one of the choices, each as often as its weight says. */
export function weighted<T>(choices: readonly (readonly [weight: number, choice: T])[]): () => T {
  const all = choices.flatMap(([weight, choice]) => Array<T>(weight).fill(choice))
  return () => all[below(all.length)]!
}

/** Gives a function that picks a number below `count`, the nth with a chance proportional to 1 / n^skew. */
export function zipf(count: number, skew: number): () => number {
  const cumulative = new Float64Array(count)
  let total = 0
  for (let rank = 0; rank < count; rank++) cumulative[rank] = total += (rank + 1) ** -skew
  return () => {
    const point = Math.random() * total
    let [low, high] = [0, count - 1]
    while (low < high) {
      const middle = (low + high) >> 1
      if (cumulative[middle]! < point) low = middle + 1
      else high = middle
    }
    return low
  }
}

export const several = <T>(count: number, make: () => T): T[] => Array.from({ length: count }, make)
