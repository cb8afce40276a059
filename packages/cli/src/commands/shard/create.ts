import type { Ledger } from '@psephos/sdk'
import type { Planned } from '@psephos/sdk/governance'
import { decide } from '@psephos/sdk/governance/decision'
import { trustOf } from '@psephos/sdk/governance/shard-words'
import { repeated, UsageError } from '../../frame/command.js'
import { faultsOption, homeOption, wordsOf } from '../../governance/arguments.js'
import { defineChange } from '../../governance/change.js'

interface Options {
  members: string[]
  faults?: number
  user?: string[]
  role?: string[]
  mayBeHome?: boolean
}

/** Roles become ids here, so that those who vote see just who comes along. */
async function holdersOf(ledger: Ledger, members: string[], roles: string[]): Promise<string[]> {
  if (roles.length === 0) return []
  const users = (await Promise.all(members.map((member) => ledger.users.list({ member })))).flat()
  return roles.flatMap((role) => {
    const holders = users.filter((user) => !user.revoked && user.roles.includes(role))
    if (holders.length === 0) throw new UsageError(`no user of ${members.join(' or ')} has the role ${role}`)
    return holders.map(({ id }) => id)
  })
}

export default defineChange<Options, [name: string], Planned>({
  example: 'psephos shard create bonds --members member-1,member-2,member-3 --role trader --as officer-1',
  configure: (command) =>
    command
      .argument('<name>', "the new shard's name")
      .requiredOption('--members <names>', 'who runs it and sees its data, with commas between', repeated)
      .addOption(faultsOption())
      .option('--user <id>', 'a user who comes along with the officers; may be repeated', repeated)
      .option('--role <role>', "so do these members' users who have this role; may be repeated", repeated)
      .addOption(homeOption()),
  async ask(ledger, { faults, mayBeHome, ...options }, name) {
    const [members, named] = [options.members, options.user].map((texts) =>
      wordsOf(texts).map((word) => word.toLowerCase()),
    ) as [string[], string[]]
    const users = [...new Set([...named, ...(await holdersOf(ledger, members, wordsOf(options.role)))])]
    const decision = await decide<Planned>(
      ledger.contract('_shards').create({ name, members, faults, users, mayBeHome }),
    )
    return [
      decision,
      (planned) => [
        ...(decision.state === 'enacted' ? trustOf(planned) : []),
        `${name} is voted for. It is founded once ${planned.members.join(' and ')} each run:`,
        `psephos shard join ${name} --from <node folder> --dir <new folder> --address <host:port>`,
      ],
    ]
  },
})
