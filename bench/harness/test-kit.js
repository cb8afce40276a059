// Times testLedger in a fresh process, and prints the figures. Usage: test-kit.js KIT_URL CONTRACT POLICY CALLS
import assert from 'node:assert/strict'

const [kit, contract, policy, calls] = process.argv.slice(2)

async function timed(work) {
  const startMs = performance.now()
  const result = await work()
  return [result, performance.now() - startMs]
}

const [{ testLedger }, importMs] = await timed(() => import(kit))
const start = () => testLedger({ contracts: [contract], policies: [policy], users: ['user-0'] })
const [first, firstStartMs] = await timed(start)
await first.close()
const [ledger, laterStartMs] = await timed(start)

const accounts = ledger.as('user-0').contract('transfers')
await accounts.open({ from: 0, count: 2 })
const before = await accounts.balance({ account: 1 })
const [, callsMs] = await timed(async () => {
  for (let call = 0; call < Number(calls); call++) await accounts.transfer({ from: 0, to: 1, amount: 1n })
})
assert.equal(await accounts.balance({ account: 1 }), before + BigInt(calls))
await ledger.close()
console.log(JSON.stringify({ importMs, firstStartMs, laterStartMs, perSecond: (1000 * calls) / callsMs }))
