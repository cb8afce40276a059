import { connect, loadKey } from 'psephos'
import type token from './contracts/token.js'

const ledger = await connect({ profile: '.psephos/profile.json', signer: await loadKey('.psephos/keys/alice.key') })
try {
  const coin = ledger.contract<typeof token>('token')
  const receipt = await coin.transfer({ to: 'bob@member-2', amount: 5n })
  console.log(`Committed ${receipt.id}`)
  console.log(`alice has ${receipt.result}, and bob has ${await coin.balance({ account: 'bob@member-2' })}`)
} finally {
  await ledger.close()
}
