import type { NodeStatus } from '../status.js'

const escape = (value: unknown): string => String(value).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`)
const table = (rows: [string, unknown][]): string =>
  `<table>${rows.map(([name, value]) => `<tr><th>${escape(name)}<td>${escape(value)}`).join('')}</table>`

/** The node's state, for a person. It has no script, and reloads itself. */
export function statusPage(status: NodeStatus): string {
  const { counters, network } = status
  const title = escape(`${status.member ?? 'An observer'} of ${network.name}`)
  return `<!doctype html><html lang="en"><meta charset="utf-8"><meta http-equiv="refresh" content="2">
<meta name="viewport" content="width=device-width"><title>${title} · Psephos</title>
<style>
:root { color-scheme: light dark; font: 16px/1.6 system-ui; max-width: 56rem; margin: auto; padding: 1rem }
th { text-align: left; font-weight: 400; opacity: .7; padding-right: 2rem; white-space: nowrap }
td { overflow-wrap: anywhere }
</style>
<h1>${title}</h1>
${table([
  ['State', [status.ready ? 'ready' : 'not ready', ...status.conditions].join(', ')],
  ['Network', network.genesisHash],
  ['Last block', `${status.height}, ${status.head}`],
  ['Sealed through', new Date(status.sealedUs / 1000).toISOString()],
  ['Epoch', status.epoch],
  ['Commits since the start', `${counters.fastCommits} on the fast path, ${counters.slowCommits} on the slow path`],
  ['Votes since the start', `${counters.commitVotes} to commit, ${counters.abortVotes} to abort`],
])}
<h2>Other members</h2>
${table(status.peers.map(({ member, connected }) => [member, connected ? 'connected' : 'not connected']))}`
}
