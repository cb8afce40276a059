import type { Output } from './output.js'

const EVERY_MS = 2000

/** A callback for long work, which notes how far it has come every few seconds. */
export function progress<Done = number>(output: Output, describe: (done: Done) => string): (done: Done) => void {
  let lastMs = performance.now()
  return (done) => {
    if (performance.now() - lastMs < EVERY_MS) return
    lastMs = performance.now()
    output.note(describe(done))
  }
}
