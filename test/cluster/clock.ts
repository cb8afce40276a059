import { preloading } from './preload.js'

/** A module for `--import` that sets a process's wall clock ahead. */
export const shiftedClock = (offsetMs: number): string =>
  `data:text/javascript,const now = Date.now; Date.now = () => now() + ${offsetMs}`

/** The environment of a process whose wall clock each SIGUSR2 sets ahead, or right again. */
export function glitchingClock(offsetMs: number): Record<string, string> {
  const source = `const now = Date.now; let by = 0; Date.now = () => now() + by; process.on('SIGUSR2', () => (by = ${offsetMs} - by))`
  return preloading(source)
}
