/** Where a definition was made, by which `testLedger` finds the file to build when it is given the definition itself. */
const ORIGIN = Symbol.for('psephos.origin')

export function withOrigin<T extends object>(definition: T): T {
  return Object.defineProperty(definition, ORIGIN, { value: new Error() })
}

/** A stack trace. */
export function originOf(definition: object): string {
  return (definition as { [ORIGIN]?: Error })[ORIGIN]?.stack ?? ''
}
