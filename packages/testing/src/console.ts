import { CONSOLE_METHODS, formatCall, type ConsoleLine } from '@psephos/sandbox'

const LEVELS = ['debug', 'info', 'warn', 'error'] as const

/** Through `console`, so that a test runner shows it with its test, and a test can spy on it. */
export function printLine({ method, text }: ConsoleLine): void {
  console[LEVELS.find((level) => level === method) ?? 'log'](text)
}

/** Runs synchronous work with a `console` that gives its text to `log`. */
export function withConsole<T>(log: (method: string, text: string) => void, work: () => T): T {
  const real = console
  const methodOf = (name: string) => [name, (...values: unknown[]) => log(name, formatCall(name, values))]
  globalThis.console = Object.fromEntries(CONSOLE_METHODS.map(methodOf))
  try {
    return work()
  } finally {
    globalThis.console = real
  }
}
