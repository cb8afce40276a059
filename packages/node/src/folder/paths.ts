import { join, resolve } from 'node:path'

export type FolderPaths = Record<
  | 'dir'
  | 'config'
  | 'genesis'
  | 'key'
  | 'settings'
  | 'db'
  | 'snapshot'
  | 'rebuilt'
  | 'control'
  | 'lostState'
  | 'profile'
  | 'member',
  string
>

/** What a node's folder holds; docs/operations.md describes each. */
export function pathsOf(folder: string): FolderPaths {
  const dir = resolve(folder)
  return {
    dir,
    config: join(dir, 'config.json'),
    genesis: join(dir, 'genesis.json'),
    key: join(dir, 'node.key'),
    settings: join(dir, 'settings.json'),
    db: join(dir, 'db'),
    snapshot: join(dir, 'db.snapshot'),
    rebuilt: join(dir, 'db.rebuilt'),
    control: join(dir, 'control.json'),
    member: join(dir, 'member.json'),
    profile: join(dir, 'profile.json'),
    lostState: join(dir, 'lost-state.json'),
  }
}
