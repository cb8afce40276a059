import { Entry } from '@psephos/contract/calls'
import { checkValue, decodeKey, decodeValue, encodeValue, InvalidValue, within } from '@psephos/core'
import { createFuel } from '../../engine/index.js'
import type { TableUpgrade } from '../code/catalog.js'
import { Failed, outcomeOf, refusal } from '../failed.js'
import { RUNTIME_LIMITS } from '../limits.js'
import { runGuest } from './guest.js'
import type { Answer, CallScope } from './scope.js'

const NO_LEDGER: Answer = () => {
  throw refusal('NOT_AVAILABLE', "a table's upgrade sees its row, and nothing else")
}

/**
 * Runs a table's `upgrade` on one row, in a call and on a budget of its own. So a row comes out the same whoever reads
 * it, as it did when it was checked and indexed.
 */
export function upgradeRow(this: CallScope, upgrade: TableUpgrade, stateKey: string, text: string): string | Failed {
  const { loaded, from, table } = upgrade
  const fuel = createFuel(RUNTIME_LIMITS.rowUpgradeFuel + RUNTIME_LIMITS.fuelPerCharacter * text.length)
  const key = decodeKey(stateKey.slice(table.prefix.length))
  const input = {
    entry: Entry.upgrade,
    args: `[${text},${from},${encodeValue(key)}]`,
    id: '',
    via: undefined,
    name: table.name,
  }
  try {
    const row = decodeValue(runGuest({ scope: this, loaded, tables: [], writable: false, fuel }, input, NO_LEDGER))
    if (row === undefined) throw new InvalidValue('upgrade must return the new row')
    checkValue(table.value, row)
    const upgraded = encodeValue(row)
    if (Buffer.byteLength(upgraded) > RUNTIME_LIMITS.upgradedRowBytes)
      throw new InvalidValue(`the new row takes over ${RUNTIME_LIMITS.upgradedRowBytes} bytes`)
    try {
      checkValue(table.key, key)
    } catch (error) {
      throw within('key', error)
    }
    return upgraded
  } catch (error) {
    const { kind, reason, message, data } = outcomeOf(error)
    return new Failed(kind, reason, message, data)
  } finally {
    this.state.countUpgrade(fuel.used)
  }
}
