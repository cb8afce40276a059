import { decodeOrigin, type ShardOrigin } from '@psephos/protocol/shards'
import { connect, generateKey, loadProfile, type Ledger } from '@psephos/sdk'
import { listShards, proposeLink, type Linked } from '@psephos/sdk/governance'
import { trustOf } from '@psephos/sdk/governance/shard-words'
import { UsageError } from '../../frame/command.js'
import { withLedger, type ConnectionOptions } from '../../frame/connection.js'
import { homeOption } from '../../governance/arguments.js'
import { defineChange } from '../../governance/change.js'

/** Its members give anyone their genesis and their changes of membership, so no key is needed. */
async function fetchOrigin(file: string, timeoutMs: number | undefined): Promise<ShardOrigin> {
  const other = await connect({ profile: await loadProfile(file), signer: generateKey(), timeoutMs })
  const { origin } = other
  await other.close()
  return origin
}

async function originKnownTo(ledger: Ledger, name: string): Promise<ShardOrigin | undefined> {
  const { name: own, links } = await listShards(ledger)
  const record = links.find((link) => link.name === name)
  return record ? decodeOrigin(record.origin) : own === name ? ledger.origin : undefined
}

/** Two children of one shard know of each other through it. */
async function recordedOrigin(ledger: Ledger, options: ConnectionOptions, name: string): Promise<ShardOrigin> {
  const origin =
    (await originKnownTo(ledger, name)) ??
    (await withLedger({ ...options, shard: undefined }, (first) => originKnownTo(first, name)))
  if (origin) return origin
  throw new UsageError(`no shard is known as ${name}: give its profile too, which its members have`)
}

export default defineChange<{ mayBeHome?: boolean }, [name: string, file: string | undefined], Linked>({
  example:
    'psephos shard link partner partner.profile.json --as officer-1\npsephos shard link repo --shard bonds --as officer-1',
  configure: (command) =>
    command
      .argument('<name>', 'what this shard is to call the other')
      .argument('[its-profile]', 'needed unless the shard of --profile has a record of it')
      .addOption(homeOption())
      .option('--no-may-be-home', 'do not, which is the default for a first link'),
  async ask(ledger, options, name, file) {
    const origin = await (file ? fetchOrigin(file, options.timeoutMs) : recordedOrigin(ledger, options, name))
    const { name: own, links } = await listShards(ledger)
    const mayBeHome = options.mayBeHome ?? links.find((link) => link.name === name)?.mayBeHome ?? false
    const decision = await proposeLink(ledger, { name, origin, mayBeHome })
    return [
      decision,
      (linked) => [
        ...(decision.state === 'enacted' ? trustOf(linked) : []),
        `${own} is linked to ${name}. Transactions can span them if ${name} is linked to ${own} too.`,
      ],
    ]
  },
})
