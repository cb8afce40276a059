/** A module for `--import` that sets a process's wall clock ahead. */
export const shiftedClock = (offsetMs: number): string =>
  `data:text/javascript,const now = Date.now; Date.now = () => now() + ${offsetMs}`
