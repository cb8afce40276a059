import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { connect, generateKey } from 'psephos'
import { connectAs, refusal, type DevNetwork } from '../network.js'
import type settlement from './contracts/settlement.js'

const BOB = 'bob@member-2'

export async function main(network: DevNetwork, cli: string): Promise<void> {
  const officer = await connectAs(network, 'officer-1')
  const davesKey = generateKey()
  await officer.users.setRoles('alice@member-1', ['treasurer'])
  await officer.users.add({ name: 'dave', key: davesKey, roles: ['treasurer'] })

  const alice = await connectAs(network, 'alice')
  const dave = await connect({ profile: network.profile, signer: davesKey })
  const bank = alice.contract<typeof settlement>('settlement')
  // With its reference as the idempotency key, a payment that is sent again is still made once.
  const pay = (to: string, amount: bigint, reference: string) =>
    bank.pay({ to, amount, reference }, { idempotencyKey: reference })

  console.log('\n1. Alice, a treasurer of member-1, pays Bob 5,000, and sends the same order again.')
  await pay(BOB, 5_000n, 'INV-1')
  await pay(BOB, 5_000n, 'INV-1')
  console.log(`   Settled once. Reserves: ${await bank.reserves()}`)

  console.log('\n2. She pays him 250,000, which needs four eyes.')
  const parked = await refusal('NEEDS_APPROVAL', pay(BOB, 250_000n, 'INV-2'))
  console.log(`   Parked. Reserves: ${await bank.reserves()}`)
  await dave.proposals.approve(parked.proposalId!)
  await alice.proposals.wait(parked.proposalId!)
  console.log(`   Dave approved. Reserves: ${await bank.reserves()}`)

  console.log('\n3. She pays Carol, who is on the sanctions list.')
  console.log(`   ${(await refusal('POLICY_REJECTED', pay('carol@member-3', 10n, 'INV-3'))).message}`)

  console.log('\n4. member-2 stops taking payments from member-1, and she pays Bob.')
  const refusing = JSON.stringify({ refuseMembers: ['member-1'] })
  const command = ['settings', 'set', 'counterparty-consent', refusing, '--dir', network.nodes[1]!.dir]
  await promisify(execFile)(process.execPath, [cli, ...command])
  console.log(`   ${(await refusal('POLICY_REJECTED', pay(BOB, 10n, 'INV-4'))).message}`)

  console.log(`\nClosing reserves: ${await bank.reserves()}`)
  await Promise.all([officer.close(), alice.close(), dave.close()])
}
