// Copied beside the contract, into a project that has the package installed.
import { connect, loadKey, type Receipt } from 'psephos'
import type vault from './vault.js'

const ledger = await connect({ profile: process.env.PROFILE!, signer: await loadKey(process.env.KEY!) })
const handle = ledger.contract<typeof vault>('vault')
const single: Receipt<number> = await handle.measure({ text: 'abc' })
const [length]: [number, string] = (
  await ledger.batch([handle.measure.prepare({ text: 'abc' }), handle.needsSixth.prepare()])
).result
void ledger.events().next()
await ledger.close()
console.log(single.result, length)

export async function neverRun() {
  // @ts-expect-error An amount is a bigint.
  await handle.pay({ to: 'bob@member-2', amount: 5 })
  // @ts-expect-error There is no such method.
  await handle.play()
  // @ts-expect-error Its arguments are required.
  await handle.pay()
  // @ts-expect-error A query has no idempotency key.
  await handle.balance({ account: 'bob@member-2' }, { idempotencyKey: 'a' })
  // @ts-expect-error A batch takes calls that have not been sent.
  await ledger.batch([handle.needsSixth()])
  for await (const event of ledger.events<typeof vault>()) {
    if (event.name === 'Paid') event.data.amount satisfies bigint
    // @ts-expect-error Only one kind of event has an amount.
    else void event.data.amount
  }
  await ledger.transaction(async (tx) => {
    const { seats } = tx.tables<typeof vault>('vault')
    ;(await seats.get('a'))?.room satisfies string | undefined
    // @ts-expect-error A seat has a room.
    seats.put('a', {})
  })
  ;(await ledger.decrypt((await handle.price({ item: 'ore' }))!)) satisfies bigint
}
