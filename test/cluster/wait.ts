import { setTimeout as sleep } from 'node:timers/promises'

/** Polls until `probe` gives something truthy. The timeout only ends a test that has already failed. */
export async function until<T>(what: string, probe: () => T | Promise<T>, timeoutMs = 30_000) {
  const deadline = Date.now() + timeoutMs
  for (;;) {
    const value = await probe()
    if (value) return value
    if (Date.now() > deadline) throw new Error(`timed out waiting until ${what}`)
    await sleep(20)
  }
}
