import { setTimeout as sleep } from 'node:timers/promises'

/** Polls until `probe` gives something truthy. The timeout only ends a test that has already failed. */
export async function until<T>(what: string, probe: () => T | Promise<T>, timeoutMs = 60_000) {
  const deadline = Date.now() + timeoutMs
  // A probe may ask six nodes, and so take the processor from what it waits for.
  for (let pauseMs = 10; ; pauseMs = Math.min(pauseMs * 1.2, 80)) {
    const value = await probe()
    if (value) return value
    if (Date.now() > deadline) throw new Error(`timed out waiting until ${what}`)
    await sleep(pauseMs)
  }
}
