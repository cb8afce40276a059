import { expect, test } from '@jest/globals'
import { testLedger } from 'psephos/testing'
import auctionContract from '../../examples/auction/contracts/auction.js'
import coin from '../../examples/auction/contracts/coin.js'
import { sealOf } from '../../examples/auction/seal.js'
import { useExample } from './example.js'

const example = useExample('auction')

test('on real nodes, deposits are escrowed, and the auction closes and refunds by itself', async () => {
  const { stdout } = example.running
  expect(stdout).toContain('In escrow: 1500')
  expect(stdout).toContain('bob@member-2 wins, for 420.')
  expect(stdout).toContain('Balances: alice 1000, bob 580, carol 500, seller 920, escrow 0')
  const { jobs } = await example.psephos('job', 'list', '--state', 'done', '--contract', 'auction')
  expect(jobs.map(({ method }) => method)).toEqual(['settle', 'settle', 'settle', 'close'])
  expect(jobs.filter(({ at, endedAt }) => endedAt < at)).toEqual([])
})

test('a bid counts only in its time, under its own seal, and up to the deposit; a withdrawn lot never closes', async () => {
  const ledger = await testLedger({ contracts: [coin, auctionContract] })
  const [alice, bob, carol] = ['alice', 'bob', 'carol'].map((user) => ledger.as(user).contract('auction'))
  const terms = { lot: 'a', deposit: 100n, biddingMs: 3_600_000, revealingMs: 3_600_000 }
  const [{ auction }, withdrawn] = [(await carol.open(terms)).result, (await carol.open(terms)).result]
  const reasonOf = (call) => call.then(() => 'none').catch(({ reason, code }) => reason ?? code)
  const [high, low] = [101n, 60n].map((amount) => ({ auction, amount, salt: 's' }))
  await carol.withdraw({ auction: withdrawn.auction })
  await alice.bid({ auction, seal: sealOf('alice@member-1', high) })
  await bob.bid({ auction, seal: sealOf('bob@member-2', low) })
  const early = [
    bob.reveal(low),
    carol.withdraw({ auction }),
    carol.close({ auction }),
    bob.settle({ auction, bidder: 'bob@member-2' }),
  ]
  expect(await Promise.all(early.map(reasonOf))).toEqual(['NOT_THE_TIME', 'HAS_BIDS', 'UNAUTHORIZED', 'NOT_THE_TIME'])

  await ledger.clock.advance('1h')
  expect(await reasonOf(carol.bid({ auction, seal: 'a'.repeat(64) }))).toBe('BIDDING_OVER')
  expect(await reasonOf(alice.reveal(low))).toBe('WRONG_SEAL')
  await alice.reveal(high)
  await bob.reveal(low)
  await ledger.clock.advance('2h')
  await bob.settle({ auction, bidder: 'bob@member-2' })
  expect(ledger.events({ name: 'Closed' })).toMatchObject([{ data: { best: { bidder: 'bob@member-2', amount: 60n } } }])
  const balances = ['alice', 'bob', 'carol'].map((user) => ledger.as(user).contract('coin').balance())
  expect(await Promise.all(balances)).toEqual([1000n, 940n, 1060n])
  await ledger.close()
})
