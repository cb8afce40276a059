import type { CommandEntry } from '../frame/command.js'

export const GROUPS: Record<string, string> = {
  key: 'make and inspect key files',
  member: 'found, add and change members',
  genesis: 'found a network',
  node: 'set up, run and look after a node',
  settings: "this member's private settings for policies",
}

/** Every command, in the order of --help. Each is loaded only when it is run, to keep start-up short. */
export const COMMANDS: Record<string, CommandEntry> = {
  init: { summary: 'make a project with a contract, a policy, a test and a client', load: () => import('./init.js') },
  call: { summary: "commit a call to a contract's method", load: () => import('./call.js') },
  query: { summary: "ask a contract's query", load: () => import('./query.js') },
  status: { summary: 'show what became of a transaction', load: () => import('./status.js') },
  dev: {
    summary: 'run a local consortium, and deploy contracts to it as they are saved',
    load: () => import('./dev.js'),
  },
  'key new': { summary: 'make a key file, and print its public key', load: () => import('./key/new.js') },
  'key show': { summary: "print a key file's public key", load: () => import('./key/show.js') },
  'member init': { summary: "make a member's node key and public file", load: () => import('./member/init.js') },
  'genesis build': {
    summary: "make a genesis from the founders' public files",
    load: () => import('./genesis/build.js'),
  },
  'genesis sign': { summary: 'check a genesis, and sign it for this member', load: () => import('./genesis/sign.js') },
  'genesis verify': {
    summary: "check a genesis and its founders' signatures",
    load: () => import('./genesis/verify.js'),
  },
  'node init': { summary: "set up a founder's node", load: () => import('./node/init.js') },
  'node join': {
    summary: 'set up a later member, an observer, or a member that lost its disk',
    load: () => import('./node/join.js'),
  },
  'node start': { summary: 'run a node until it is told to stop', load: () => import('./node/start.js') },
  'node status': {
    summary: "show a running node's state; fails unless it is ready",
    load: () => import('./node/status.js'),
  },
  'node doctor': { summary: 'check the key, disk, clock and peers', load: () => import('./node/doctor.js') },
  'node backup': {
    summary: "copy a node's ledger and settings, while it runs or not",
    load: () => import('./node/backup.js'),
  },
  'node restore': { summary: "put a backup into a stopped node's folder", load: () => import('./node/restore.js') },
  'settings set': { summary: "replace a policy's settings, with no restart", load: () => import('./settings/set.js') },
  'settings show': { summary: 'print the settings', load: () => import('./settings/show.js') },
}
