// A client that buys bonds, prints how each call ended, and is killed in mid-call: on the nth answer about a trade.
import { writeSync } from 'node:fs'
import { connect, loadKey } from 'psephos'
import { tsImport } from 'tsx/esm/api'
import { onFrame } from '../cluster/frames.js'

process.on('disconnect', () => process.exit(1))
const { buy } = await tsImport('../../examples/bonds/buy.ts', { parentURL: import.meta.url, tsconfig: false })
const { profile, key, home, trades, lanes, answers } = JSON.parse(process.argv[2], (name, value) =>
  name === 'units' || name === 'price' ? BigInt(value) : value,
)
const ledger = await connect({ profile, signer: await loadKey(key) })
const die = () => process.kill(process.pid, 'SIGKILL')

// Only a spanning attempt's id has a genesis hash and then an epoch.
let left = answers
onFrame((frame) => {
  if (!frame.includes(`.${ledger.genesisHash}:`)) return
  if (left === answers) writeSync(1, '{"isTrading":true}\n')
  if (--left === 0) die()
})

async function lane() {
  for (let trade; (trade = trades.shift());) {
    const told = await buy(ledger.shard(home), trade).then(
      ({ id }) => ({ id }),
      ({ id, code, message }) => ({ id, code, message }),
    )
    writeSync(1, `${JSON.stringify({ reference: trade.reference, ...told })}\n`)
  }
}
await Promise.all(Array.from({ length: lanes }, lane))
process.exit()
