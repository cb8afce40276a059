export const below = (limit: number): number => Math.floor(Math.random() * limit)

/** The time to the next event of a Poisson process. */
export const exponential = (mean: number): number => -mean * Math.log(1 - Math.random())

/** Gives a function that picks one of the choices, each as often as its weight says. */
export function weighted<T>(choices: readonly (readonly [weight: number, choice: T])[]): () => T {
  const all = choices.flatMap(([weight, choice]) => Array<T>(weight).fill(choice))
  return () => all[below(all.length)]!
}
