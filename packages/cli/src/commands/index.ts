import type { CommandEntry } from '../frame/command.js'

export const GROUPS: Record<string, string> = {
  key: 'make and inspect key files',
  user: "enrol and look after your member's users",
  officer: 'the people by whom a member acts',
  contract: 'build, deploy and check contracts and policies',
  job: 'the calls that contracts have scheduled',
  proposal: 'see and vote on what waits for approval',
  member: 'found, add and change members',
  network: 'change the rules that every node runs by',
  genesis: 'found a network',
  node: 'set up, run and look after a node',
  audit: 'export the ledger, and check it offline',
  settings: "this member's private settings for policies",
}

/** Every command, in the order of --help. Each is loaded only when it is run, to keep start-up short. */
export const COMMANDS: Record<string, CommandEntry> = {
  init: { summary: 'make a project with a contract, a policy, a test and a client', load: () => import('./init.js') },
  call: { summary: "commit a call to a contract's method", load: () => import('./call.js') },
  query: { summary: "ask a contract's query", load: () => import('./query.js') },
  sql: { summary: "select from the contracts' tables", load: () => import('./sql.js') },
  status: { summary: 'show what became of a transaction', load: () => import('./status.js') },
  serve: { summary: 'offer the SDK over HTTP, to programs in any language', load: () => import('./serve.js') },
  import: { summary: 'make a call for each row of a CSV or JSON Lines file', load: () => import('./import.js') },
  mirror: { summary: "keep the contracts' tables in PostgreSQL", load: () => import('./mirror.js') },
  dev: {
    summary: 'run a local consortium, and deploy contracts to it as they are saved',
    load: () => import('./dev.js'),
  },
  'key new': { summary: 'make a key file, and print its public key', load: () => import('./key/new.js') },
  'key request': {
    summary: 'agree to have a key enrolled, and print the request',
    load: () => import('./key/request.js'),
  },
  'key show': { summary: "print a key file's public key", load: () => import('./key/show.js') },
  'user add': { summary: 'enrol a user, or those of a CSV file', load: () => import('./user/add.js') },
  'user revoke': { summary: "end a user's access", load: () => import('./user/revoke.js') },
  'user rotate': { summary: "replace a user's key", load: () => import('./user/rotate.js') },
  'user set-roles': { summary: "replace a user's roles", load: () => import('./user/set-roles.js') },
  'user list': { summary: "list a member's users", load: () => import('./user/list.js') },
  'officer add': { summary: 'appoint an officer', load: () => import('./officer/add.js') },
  'officer remove': { summary: 'remove an officer, and revoke their key', load: () => import('./officer/remove.js') },
  'officer set-threshold': {
    summary: 'set how many officers must agree',
    load: () => import('./officer/set-threshold.js'),
  },
  'officer replace-all': {
    summary: 'propose new officers for a member that cannot act',
    load: () => import('./officer/replace-all.js'),
  },
  'contract build': { summary: 'build, the same bytes on any machine', load: () => import('./contract/build.js') },
  'contract deploy': { summary: 'propose to deploy or upgrade', load: () => import('./contract/deploy.js') },
  'contract diff': {
    summary: 'compare files or a proposal with what is live',
    load: () => import('./contract/diff.js'),
  },
  'contract dry-run': {
    summary: 'find the live rows that files or a proposal would fail on',
    load: () => import('./contract/dry-run.js'),
  },
  'contract verify': {
    summary: 'check that files build to what is live or proposed',
    load: () => import('./contract/verify.js'),
  },
  'contract list': { summary: 'list what is deployed', load: () => import('./contract/list.js') },
  'contract retire': { summary: 'propose that a policy govern nothing', load: () => import('./contract/retire.js') },
  'job list': { summary: 'list those that wait, or have ended', load: () => import('./job/list.js') },
  'proposal list': { summary: 'list the open proposals', load: () => import('./proposal/list.js') },
  'proposal show': { summary: 'show what one would do, and its votes', load: () => import('./proposal/show.js') },
  'proposal approve': { summary: 'vote for one', load: () => import('./proposal/approve.js') },
  'proposal reject': { summary: 'vote against one', load: () => import('./proposal/reject.js') },
  'proposal cancel': { summary: 'withdraw your own', load: () => import('./proposal/cancel.js') },
  'member init': { summary: "make a member's node key and public file", load: () => import('./member/init.js') },
  'member add': { summary: 'propose a new member', load: () => import('./member/add.js') },
  'member remove': { summary: 'propose to remove a member', load: () => import('./member/remove.js') },
  'member set-address': {
    summary: 'propose new addresses for your node',
    load: () => import('./member/set-address.js'),
  },
  'member rotate-node-key': {
    summary: 'propose a new key for your node',
    load: () => import('./member/rotate-node-key.js'),
  },
  'member list': { summary: 'list the members and their officers', load: () => import('./member/list.js') },
  'network faults': {
    summary: 'propose how many faulty members to survive',
    load: () => import('./network/faults.js'),
  },
  'network upgrade': { summary: 'propose a later execution version', load: () => import('./network/upgrade.js') },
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
  'node prune': {
    summary: 'remove old blocks and history, while the node runs or not',
    load: () => import('./node/prune.js'),
  },
  'node recover': {
    summary: "take another member's backup, after too many have lost their disks",
    load: () => import('./node/recover.js'),
  },
  'audit export': { summary: 'write the ledger as JSON Lines or CSV', load: () => import('./audit/export.js') },
  'audit verify': { summary: 'check an export offline, and execute it again', load: () => import('./audit/verify.js') },
  'settings set': { summary: "replace a policy's settings, with no restart", load: () => import('./settings/set.js') },
  'settings show': { summary: 'print the settings', load: () => import('./settings/show.js') },
}
