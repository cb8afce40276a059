import { resolve } from 'node:path'

/** What a node's folder holds; docs/operations.md describes each. */
const NAMES = {
  dir: '.',
  config: 'config.json',
  genesis: 'genesis.json',
  key: 'node.key',
  settings: 'settings.json',
  db: 'db',
  snapshot: 'db.snapshot',
  rebuilt: 'db.rebuilt',
  control: 'control.json',
  member: 'member.json',
  profile: 'profile.json',
  lostState: 'lost-state.json',
  disk: 'disk.json',
}

export function pathsOf(dir: string): typeof NAMES {
  return Object.fromEntries(Object.entries(NAMES).map(([what, name]) => [what, resolve(dir, name)])) as typeof NAMES
}
