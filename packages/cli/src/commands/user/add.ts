import type { Decision, Ledger, NewUser } from '@psephos/sdk'
import { isRequest, USERS_PER_CALL, withAgreedKeys } from '@psephos/sdk/governance'
import { defineCommand, repeated, UsageError } from '../../frame/command.js'
import { withLedger } from '../../frame/connection.js'
import type { Output } from '../../frame/output.js'
import { KEY_HELP, newKeyOf, ownUser, wordsOf } from '../../governance/arguments.js'
import { changeOptions, follow, type ChangeOptions } from '../../governance/change.js'
import { parseUsersCsv, readCsvFile, type CsvUser } from '../../governance/users-csv.js'

interface Options extends ChangeOptions {
  role?: string[]
  csv?: string
  dryRun?: boolean
}

/** A list may name those who are already enrolled by their public keys, as `user list` shows them. */
async function refuseBareKeys(ledger: Ledger, file: string, users: CsvUser[], member: string): Promise<void> {
  const bare = users.filter(({ key }) => !isRequest(key))
  const enrolled = new Set(bare.length > 0 ? (await ledger.users.list()).map(({ key }) => key) : [])
  const first = bare.find(({ key }) => !enrolled.has(key))
  if (!first) return
  const advice = `put what \`psephos key request <key file> ${first.name}@${member}\` prints in its place`
  throw new UsageError(`${file}: ${first.name}'s public key does not show that its holder agreed: ${advice}`)
}

async function readUsers(ledger: Ledger, output: Output, file: string, member: string): Promise<NewUser[]> {
  const { users, ignored } = parseUsersCsv(file, await readCsvFile(file), { member, genesisHash: ledger.genesisHash })
  await refuseBareKeys(ledger, file, users, member)
  if (ignored.length > 0) output.note(`Columns that are not read: ${ignored.join(', ')}`)
  return users
}

async function enrol(ledger: Ledger, output: Output, options: Options, users: NewUser[]): Promise<void> {
  const decisions: Decision<string[]>[] = []
  for (let start = 0; start < users.length; start += USERS_PER_CALL) {
    const adding = ledger.users.add(users.slice(start, start + USERS_PER_CALL))
    decisions.push(
      await adding.catch((error: unknown) => {
        if (start > 0) output.note(`The first ${start} users went through. It is safe to run this again.`)
        throw error
      }),
    )
  }
  const ends = await Promise.all(decisions.map((decision) => follow(ledger, output, options, decision, () => [])))
  const enrolled = ends.flatMap(({ decision }) => (decision.state === 'enacted' ? decision.result : []))
  const proposals = ends.flatMap(({ decision }) => (decision.state === 'proposed' ? decision.id : []))
  output.result({ state: proposals.length > 0 ? 'proposed' : 'enacted', enrolled, proposals }, [
    ...(enrolled.length > 0 ? [`Enrolled ${enrolled.length === 1 ? enrolled[0] : `${enrolled.length} users`}.`] : []),
    ...ends.flatMap(({ lines }) => lines),
  ])
}

export default defineCommand<Options, [name?: string, key?: string]>({
  example:
    'psephos user add dave dave.key --role treasurer --as officer-1\npsephos user add --csv staff.csv --as officer-1',
  configure: (command) =>
    changeOptions(
      command
        .argument('[name]', "the user's name at your member")
        .argument('[key]', KEY_HELP)
        .option('--role <role>', 'a role to give; may be repeated', repeated)
        .option('--csv <file>', 'enrol every row of a file with the columns name, key and roles')
        .option('--dry-run', 'list who would be enrolled, and send nothing'),
    ),
  async run(output, options, name, key) {
    const { csv } = options
    if (csv === undefined ? key === undefined : name !== undefined) {
      throw new UsageError('give a name and a key, or else --csv <file>')
    }
    await withLedger(options, async (ledger) => {
      const { member } = await ledger.whoami()
      const listed: NewUser[] =
        csv === undefined
          ? [{ name: (await ownUser(ledger, name!)).name, key: await newKeyOf(key!, options) }]
          : await readUsers(ledger, output, csv, member)
      const users = listed.map((user) => ({ ...user, roles: [...(user.roles ?? []), ...wordsOf(options.role)] }))
      if (!options.dryRun) return enrol(ledger, output, options, users)
      const agreed = await withAgreedKeys(users, member, { genesisHash: ledger.genesisHash })
      output.result(
        { users: agreed },
        agreed.map(({ name, key, roles }) => [name, key, ...roles].join(' ')),
      )
    })
  },
})
