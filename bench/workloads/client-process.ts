/** An application's process, with a driver and links of its own. */
import type { Ledger, Profile, PsephosError } from 'psephos'
import type bursts from '../contracts/bursts.js'
import { Load } from '../harness/load.js'
import { sdk } from '../harness/product.js'
import { serve } from '../harness/remote.js'
import { Transfers } from './transfers.js'

const ledgers: Ledger[] = []
let transfers: Transfers
let load: Load
let lastUsage = process.cpuUsage()

const methods = {
  async connect(profile: Profile, keyFiles: string[], timeoutMs?: number): Promise<void> {
    for (const file of keyFiles)
      ledgers.push(await sdk.connect({ profile, signer: await sdk.loadKey(file), timeoutMs }))
  },

  /** Its ledgers are those of the users from `firstUser` on. */
  startTransfers(contract: string, accounts: number, firstUser: number, outstanding: number): void {
    transfers = Transfers.among(contract, accounts)
    load = new Load(outstanding, transfers.transfersThrough(ledgers, firstUser))
  },

  awaitMore: (count: number): Promise<void> => load.reach(load.completed + count),

  take() {
    const { user, system } = process.cpuUsage(lastUsage)
    lastUsage = process.cpuUsage()
    return { ...load.take(), othersCpuUs: user + system }
  },

  async stopTransfers() {
    await load.stop()
    return transfers.tally
  },

  /** Starts every call at once, on `keys` rows from `from` on. Gives how and when each ended. */
  burst(calls: number, from: number, keys: number) {
    const { increment } = ledgers[0]!.contract<typeof bursts>('bursts')
    const startMs = performance.now()
    return Promise.all(
      Array.from({ length: calls }, (_, at) =>
        increment({ key: from + (at % keys) }).then(
          () => ({ outcome: 'committed', atMs: performance.now() - startMs }),
          ({ code }: PsephosError) => ({ outcome: code as string, atMs: performance.now() - startMs }),
        ),
      ),
    )
  },
}

export type ClientProcess = typeof methods

serve(methods)
