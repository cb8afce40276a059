/** A network with one transaction of each kind that ends by itself. */
import { join } from 'node:path'
import { root, startCluster, TOKEN } from '../cluster/index.js'

const OWN = ['notes.ts', 'treasury.ts'].map((file) => join(root, 'test/explorer/contracts', file))

export const startNetwork = () => startCluster({ files: [...TOKEN, ...OWN] })

/** The id of a call that is meant to end with this code. */
export async function idOfFailure(call, code) {
  const error = await call.then(
    () => new Error(`expected ${code}, and it committed`),
    (thrown) => thrown,
  )
  if (error.code !== code) throw error
  return error.id
}

export async function populate(cluster) {
  const [alice, officer] = await Promise.all(['alice', 'officer-1'].map((user) => cluster.connect(user)))
  const [coin, mint] = [alice.contract('token'), officer.contract('token').mint]
  const pay = (to, amount) => coin.transfer({ to, amount })
  await mint({ to: 'alice@member-1', amount: 1_000_000n })
  const unanimous = await pay('bob@member-2', 1200n)
  let [previous, disputed] = [unanimous, await pay('carol@member-3', 25_000n)]
  // On a busy machine, a vote can come too late for the certificate.
  while (disputed.certificate.votes.length < 6) {
    previous = await (
      await cluster.connect('carol')
    )
      .contract('token')
      .transfer({ to: 'alice@member-1', amount: 25_000n })
    disputed = await pay('carol@member-3', 25_000n)
  }
  await Promise.all([310n, 75n, 4800n].map((amount) => pay('bob@member-2', amount)))
  return {
    unanimous: unanimous.id,
    previous: previous.id,
    disputed: disputed.id,
    failed: await idOfFailure(pay('bob@member-2', 9_000_000n), 'CONTRACT_FAILED'),
    rejected: await idOfFailure(pay('dave@member-4', 500n), 'POLICY_REJECTED'),
    proposed: await idOfFailure(mint({ to: 'bob@member-2', amount: 5_000_000n }), 'NEEDS_APPROVAL'),
  }
}
