import { readFile, stat } from 'node:fs/promises'
import type { Decision, Ledger, NewUser } from '@psephos/sdk'
import { USERS_PER_CALL } from '@psephos/sdk/governance'
import { defineCommand, repeated, UsageError } from '../../frame/command.js'
import { withLedger } from '../../frame/connection.js'
import type { Output } from '../../frame/output.js'
import { KEY_HELP, ownUser, publicKeyOf, rolesOf } from '../../governance/arguments.js'
import { changeOptions, follow, type ChangeOptions } from '../../governance/change.js'
import { CSV_BYTES, parseUsersCsv } from '../../governance/users-csv.js'

interface Options extends ChangeOptions {
  role?: string[]
  csv?: string
  dryRun?: boolean
}

async function readUsers(ledger: Ledger, output: Output, file: string): Promise<NewUser[]> {
  if ((await stat(file)).size > CSV_BYTES) throw new UsageError(`${file} is over ${CSV_BYTES} bytes: split it`)
  const { users, ignored } = parseUsersCsv(file, await readFile(file), (await ledger.whoami()).member)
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
      const listed: NewUser[] =
        csv === undefined
          ? [{ name: (await ownUser(ledger, name!)).name, key: await publicKeyOf(key!) }]
          : await readUsers(ledger, output, csv)
      const users = listed.map((user) => ({ ...user, roles: [...(user.roles ?? []), ...rolesOf(options.role)] }))
      if (!options.dryRun) return enrol(ledger, output, options, users)
      output.result(
        { users },
        users.map(({ name, key, roles }) => [name, key, ...roles].join(' ')),
      )
    })
  },
})
