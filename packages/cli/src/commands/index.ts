import type { CommandEntry } from '../frame/command.js'

export const GROUPS: Record<string, string> = {
  key: 'make and inspect key files',
}

/** Every command, in the order of --help. Each is loaded only when it is run, to keep start-up short. */
export const COMMANDS: Record<string, CommandEntry> = {
  call: { summary: "commit a call to a contract's method", load: () => import('./call.js') },
  query: { summary: "ask a contract's query", load: () => import('./query.js') },
  status: { summary: 'show what became of a transaction', load: () => import('./status.js') },
  'key new': { summary: 'make a key file, and print its public key', load: () => import('./key/new.js') },
  'key show': { summary: "print a key file's public key", load: () => import('./key/show.js') },
}
