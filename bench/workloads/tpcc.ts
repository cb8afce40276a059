import assert from 'node:assert/strict'
import type { ContractHandle, PsephosError, Receipt } from 'psephos'
import type tpcc from '../contracts/tpcc.js'
import { CUSTOMERS, DISTRICTS, ITEMS, NAMES } from '../contracts/tpcc.js'
import type { Bench, Workload } from '../harness/bench.js'
import { inSpans, type Step } from '../harness/load.js'
import { below, several, weighted } from './random.js'

type Shop = ContractHandle<typeof tpcc>
type Place = { warehouse: number; district: number }

const WAREHOUSES = 4

export const chance = (percent: number): boolean => below(100) < percent
/** TPC-C's non-uniform choice. */
export const skewed = (mask: number, limit: number): number => (below(mask + 1) | below(limit)) % limit
export const anyCustomer = (): number => skewed(127, CUSTOMERS)
const anyPerson = (): object => (chance(60) ? { name: skewed(31, NAMES) } : { customer: anyCustomer() })

class Tpcc implements Workload {
  /** By the receipts. */
  readonly #totals = { orders: 0, delivered: 0, takings: 0 }
  readonly #pick = weighted<(shop: Shop, place: Place) => Promise<Receipt | void>>([
    [45, (shop, place) => this.#newOrder(shop, place)],
    [43, (shop, place) => this.#payment(shop, place)],
    [4, (shop, place) => this.#delivery(shop, place)],
    [4, async (shop, place) => void (await shop.orderStatus({ ...place, ...anyPerson() }))],
    [4, async (shop, place) => void (await shop.stockLevel({ ...place, threshold: 10 + below(11) }))],
  ])

  constructor(
    private readonly shops: readonly Shop[],
    private readonly warehouses: number,
  ) {}

  readonly step: Step = (lane) =>
    this.#pick()(this.shops[lane % this.shops.length]!, {
      warehouse: lane % this.warehouses,
      district: below(DISTRICTS),
    })

  async check(): Promise<void> {
    const found = { orders: 0, delivered: 0, takings: 0, paid: 0 }
    for (let warehouse = 0; warehouse < this.warehouses; warehouse++) {
      const districts = await Promise.all(
        Array.from({ length: DISTRICTS }, (_, district) => this.shops[0]!.totals({ warehouse, district })),
      )
      const sum = (name: keyof typeof found): number => districts.reduce((total, each) => total + each[name], 0)
      for (const { orders, lastOrder } of districts) assert.equal(lastOrder, orders - 1, 'TPC-C: an order is missing')
      assert.equal(sum('takings'), districts[0]!.warehouseTakings, 'TPC-C: a warehouse differs from its districts')
      for (const name of Object.keys(found) as (keyof typeof found)[]) found[name] += sum(name)
    }
    assert.deepEqual(found, { ...this.#totals, paid: this.#totals.takings }, 'TPC-C differs from the receipts')
  }

  async #newOrder(shop: Shop, place: Place): Promise<Receipt | void> {
    const lines = several(5 + below(11), () => ({
      item: skewed(1023, ITEMS),
      supplier: chance(1) ? below(this.warehouses) : place.warehouse,
      quantity: 1 + below(10),
    }))
    const order = (): Promise<Receipt> => shop.newOrder({ ...place, customer: anyCustomer(), lines })
    if (chance(1)) {
      lines.at(-1)!.item = ITEMS
      return assert.rejects(order, ({ reason }: PsephosError) => reason === 'NO_SUCH_ITEM')
    }
    const receipt = await order()
    this.#totals.orders++
    return receipt
  }

  async #payment(shop: Shop, place: Place): Promise<Receipt> {
    const home = chance(85) ? place : { warehouse: below(this.warehouses), district: below(DISTRICTS) }
    const amount = 100 + below(500_000)
    const receipt = await shop.payment({ ...place, home: { ...home, ...anyPerson() }, amount })
    this.#totals.takings += amount
    return receipt
  }

  async #delivery(shop: Shop, { warehouse }: Place): Promise<Receipt> {
    const receipt = await shop.delivery({ warehouse, carrier: below(10) })
    this.#totals.delivered += receipt.result
    return receipt
  }
}

export async function openTpcc(bench: Bench): Promise<Tpcc> {
  const shops = bench.cluster.ledgers.map((ledger) => ledger.contract<typeof tpcc>('tpcc'))
  const warehouses = bench.scaled(WAREHOUSES)
  for (let warehouse = 0; warehouse < warehouses; warehouse++) {
    await inSpans(ITEMS, (span) => shops[0]!.stockUp({ warehouse, ...span }))
    for (let district = 0; district < DISTRICTS; district++) await shops[0]!.openDistrict({ warehouse, district })
  }
  return new Tpcc(shops, warehouses)
}
