import { SANDBOX_LIMITS } from './limits.js'
import type { Fuel } from './types.js'

/** The interpreter counts in a signed 32-bit integer, and one copy can take it far below zero. */
const MAX_FUEL = 2 ** 30

class Budget implements Fuel {
  remaining: number

  constructor(private readonly limit: number) {
    this.remaining = limit
  }

  get used(): number {
    return this.limit - Math.max(this.remaining, 0)
  }

  charge(amount: number): void {
    this.remaining = Math.max(this.remaining - Math.ceil(amount), -1)
  }
}

export function createFuel(limit: number = SANDBOX_LIMITS.fuel): Fuel {
  if (!Number.isInteger(limit) || limit < 0 || limit > MAX_FUEL) {
    throw new RangeError(`fuel must be a whole number from 0 to ${MAX_FUEL}, not ${limit}`)
  }
  return new Budget(limit)
}
