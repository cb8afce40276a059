import assert from 'node:assert/strict'
import type { Signer } from 'psephos'
import { USERS } from '../contracts/accounts.js'
import type { Bench, ClusterRow, Figures } from '../harness/bench.js'
import { LOOPBACK } from '../harness/cluster.js'
import type { Step } from '../harness/load.js'
import { fourDrivers } from '../workloads/clients.js'
import { weighted } from '../workloads/random.js'
import { served } from '../workloads/served.js'
import { governedTransfers, ruledTransfers } from '../workloads/transfers.js'

const OUTSTANDING = 256

/** As a wallet or an HSM: the SDK gets signatures, later, and never the secret. */
const outside = (key: Signer): Signer => ({ publicKey: key.publicKey, sign: async (bytes) => key.sign(bytes) })

async function signed(bench: Bench): Promise<Figures> {
  const transfers = await bench.use(governedTransfers)
  return bench.cluster.apart(USERS, (ledgers) => bench.closedLoop(OUTSTANDING, transfers.transfersThrough(ledgers)), {
    drivers: 1,
    signerOf: outside,
  })
}

/** A call that fails or is rejected, as it should be, counts like one that commits. */
async function mixed(bench: Bench): Promise<Figures> {
  const [transfers, ruled] = [await bench.use(governedTransfers), await bench.use(ruledTransfers)]
  const setSettings = (settings: object): Promise<unknown> =>
    Promise.all(bench.cluster.replicas.map((replica) => replica.setSettings('transfers-policy', settings)))
  const pick = weighted<Step>([
    [93, transfers.transfer],
    [5, (lane) => assert.rejects(transfers.uncounted(lane, 10n ** 12n), { reason: 'INSUFFICIENT_FUNDS' })],
    [1, (lane) => assert.rejects(transfers.uncounted(lane, 0n), { code: 'POLICY_REJECTED' })],
    [1, ruled.transfer],
  ])
  await setSettings({ minimum: '1' })
  const figures = await bench.closedLoop(OUTSTANDING, (lane) => pick()(lane))
  await setSettings({})
  return figures
}

/** Each run follows one of the usual row, so that `times` compares figures of the same minute. */
const againstUsual = (
  name: string,
  about: string,
  measure: (bench: Bench) => Promise<Figures>,
  outstanding = OUTSTANDING,
): ClusterRow => ({
  name,
  about: `transfers, ${outstanding} outstanding, ${about}; against the row ${outstanding}`,
  network: LOOPBACK,
  async measure(bench) {
    const usual = await bench.closedLoop(outstanding, (await bench.use(governedTransfers)).transfer)
    const figures = await measure(bench)
    return { ...figures, usualPerSecond: usual.perSecond!, times: figures.perSecond! / usual.perSecond! }
  },
})

/** One process that holds every key is the easiest load. These rows each take away one of its comforts. */
export const FURTHER_ROWS: ClusterRow[] = [
  againstUsual('signed', 'by outside signers', signed),
  againstUsual('4-drivers', 'from four processes', async (bench) =>
    (await bench.use(fourDrivers)).measure(OUTSTANDING),
  ),
  againstUsual('mixed', 'of which 5% fail, 1% are rejected and 1% carry a rule', mixed),
  againstUsual('serve', 'over HTTP to psephos serve', async (bench) => (await bench.use(served)).measure(64), 64),
  {
    name: '64-drivers',
    about: 'transfers, 256 outstanding, each user on a driver and links of its own',
    network: LOOPBACK,
    async measure(bench) {
      const transfers = await bench.use(governedTransfers)
      await bench.warm(transfers.transfer)
      return bench.cluster.apart(USERS, (ledgers) => bench.closedLoop(OUTSTANDING, transfers.transfersThrough(ledgers)))
    },
  },
]
