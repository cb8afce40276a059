import { dirname, join } from 'node:path'
import { afterAll, beforeAll } from '@jest/globals'
import { connect, loadKey } from 'psephos'
import { psephosJson, root, Running, until } from '../cluster/index.js'

/** Only ends a test that has already failed. */
export const PATIENCE_MS = 120_000

/** Runs `npm run example -- NAME`, less its build, for the tests of one file. */
export function useExample(name: string, env = {}) {
  const ledgers = []
  const example = {
    running: undefined as Running,
    profile: '',
    get dir() {
      return dirname(example.profile)
    },
    keyPath: (user: string) => join(example.dir, 'keys', `${user}.key`),
    async connect(user: string) {
      ledgers.push(await connect({ profile: example.profile, signer: await loadKey(example.keyPath(user)) }))
      return ledgers.at(-1)
    },
    psephos: (...args: string[]) => psephosJson(args, { env: { PSEPHOS_PROFILE: example.profile } }),
  }

  beforeAll(async () => {
    const running = (example.running = new Running([name], { script: join(root, 'scripts/example.js'), env }))
    const isDone = () => {
      if (running.child.stderr.closed) throw new Error(`the example ended:\n${running.stdout}${running.stderr}`)
      return /PSEPHOS_PROFILE=(.*)\n/.exec(running.stdout)
    }
    example.profile = (await until('the example has run', isDone, PATIENCE_MS))[1]
  }, 2 * PATIENCE_MS)

  afterAll(async () => {
    await Promise.all(ledgers.map((ledger) => ledger.close()))
    await example.running.stop()
  })
  return example
}
