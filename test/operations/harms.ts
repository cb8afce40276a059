import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { HOST_PREFIX, KEYS, withChecksum } from '@psephos/protocol/rows'
import { ClassicLevel } from 'classic-level'
import type { Random } from '../simulator/world/random.js'

const FILES = { CURRENT: /^CURRENT$/, MANIFEST: /^MANIFEST-/, log: /\.log$/, table: /\.ldb$/ }
/** A table ends in a footer, of which these bytes are padding that nothing reads. */
const PADDING = { from: -44, to: -8 }

const TO_A_FILE = {
  removed: (path: string) => rmSync(path),
  truncated: (path: string, random: Random) => truncateSync(path, random.between(0, readFileSync(path).length - 1)),
  'bit flipped'(path: string, random: Random) {
    const bytes = readFileSync(path)
    let at = random.between(0, bytes.length - 1)
    if (path.endsWith('.ldb') && at >= bytes.length + PADDING.from && at < bytes.length + PADDING.to) at = 0
    bytes[at] ^= 1 << random.between(0, 7)
    writeFileSync(path, bytes)
  },
}
const TO_A_ROW = {
  changed: (db, key, stored) => db.put(key, stored.slice(0, -1) + (stored.endsWith('1') ? '2' : '1')),
  removed: (db, key) => db.del(key),
  added: (db, key, stored) => db.put(`${key}0`, withChecksum(`${key}0`, stored.slice(11))),
}

/** Each way to harm a stopped node's database at a random place, by name. `rows` says which rows may be picked. */
export const HARMS: Record<string, (db: string, random: Random, rows?: RegExp) => unknown> = Object.fromEntries([
  ...Object.entries(FILES).flatMap(([kind, pattern]) =>
    Object.entries(TO_A_FILE).map(([how, harm]) => [
      `${kind} ${how}`,
      (db, random) => harm(join(db, random.pick(readdirSync(db).filter((name) => pattern.test(name)))), random),
    ]),
  ),
  ...Object.entries(TO_A_ROW).map(([how, harm]) => [
    `row ${how}`,
    async (path, random, rows = /^[^bk]/) => {
      const db = new ClassicLevel(path)
      const all = await db.iterator().all()
      const isFair = ([key]) => rows.test(key) && !key.startsWith(HOST_PREFIX) && key !== KEYS.identity
      await harm(db, ...random.pick(all.filter(isFair)))
      await db.close()
    },
  ]),
])
