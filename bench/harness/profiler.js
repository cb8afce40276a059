// Profiles this process. Preloaded into a replica, it does so when the benchmark asks.
import { writeFileSync } from 'node:fs'
import { Session } from 'node:inspector/promises'

/** Gives the function that ends the profile and writes it. */
export async function startProfile(/** @type {string} */ path) {
  const session = new Session()
  session.connect()
  await session.post('Profiler.enable')
  await session.post('Profiler.setSamplingInterval', { interval: 500 })
  await session.post('Profiler.start')
  return async () => {
    const { profile } = await session.post('Profiler.stop')
    session.disconnect()
    writeFileSync(path, JSON.stringify(profile))
  }
}

let finish
process.on('message', async ({ profileTo, endProfile }) => {
  if (profileTo) finish = await startProfile(profileTo)
  else if (endProfile) await finish()
  else return
  process.send({})
})
