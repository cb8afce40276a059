import { Entry } from '@psephos/contract/calls'
import { checkValue, decodeKey, decodeValue, encodeValue, InvalidValue, within } from '@psephos/core'
import { createFuel } from '../../engine/index.js'
import { mayBeLeftOver } from '../built-in/compatible.js'
import type { TableUpgrade } from '../code/catalog.js'
import { Failed, outcomeOf, refusal } from '../failed.js'
import { RUNTIME_LIMITS } from '../limits.js'
import { runGuest } from './guest.js'
import type { Answer, CallScope } from './scope.js'

const NO_LEDGER: Answer = () => {
  throw refusal('NOT_AVAILABLE', "a table's upgrade sees its row, and nothing else")
}

/** An `upgrade` that may be left over from the last version may change a row only because of `fromVersion`. */
export function upgradeRow(this: CallScope, upgrade: TableUpgrade, stateKey: string, text: string): string | Failed {
  const { loaded, from, table, replaces } = upgrade
  const upgraded = runUpgrade(this, upgrade, stateKey, text)
  if (upgraded instanceof Failed || upgraded === text || !replaces || !mayBeLeftOver(table, replaces)) return upgraded
  const differsFrom = (other: number): boolean =>
    runUpgrade(this, { ...upgrade, from: other }, stateKey, text) !== upgraded
  if ([loaded.manifest.version, from - 1].some(differsFrom)) return upgraded
  const problem = `it changes the row whatever fromVersion is, and version ${from} has an upgrade too, which must not run twice`
  return refusal(
    'INVALID_VALUE',
    `${problem}; remove upgrade or, if it is meant, have it check fromVersion === ${from}`,
  )
}

/**
 * Runs a table's `upgrade` on one row, in a call and on a budget of its own. So a row comes out the same whoever reads
 * it, as it did when it was checked and indexed.
 */
function runUpgrade(scope: CallScope, upgrade: TableUpgrade, stateKey: string, text: string): string | Failed {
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
    const row = decodeValue(runGuest({ scope, loaded, tables: [], writable: false, fuel }, input, NO_LEDGER))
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
    scope.state.countUpgrade(fuel.used)
  }
}
