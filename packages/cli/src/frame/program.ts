import { Command, CommanderError } from 'commander'
import manifest from '../../../../package.json' with { type: 'json' }
import { UsageError, type CommandEntry } from './command.js'
import { Output } from './output.js'

/** Builds the tree of commands from their summaries, and loads only the one that `argv` names. */
async function createProgram(
  argv: string[],
  commands: Record<string, CommandEntry>,
  groups: Record<string, string>,
  output: Output,
): Promise<Command> {
  const program = new Command('psephos')
    .description(manifest.description)
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError() {} })
  const typed = `${argv.filter((word) => word !== 'help').join(' ')} `
  const parentOf = (group: string): Command =>
    program.commands.find((command) => command.name() === group) ?? program.command(group).description(groups[group]!)

  for (const [path, { summary, load }] of Object.entries(commands)) {
    const [first, second] = path.split(' ') as [string, string?]
    const command = (second ? parentOf(first) : program).command(second ?? first).description(summary)
    if (!typed.startsWith(`${path} `)) continue
    const { default: definition } = await load()
    definition.configure(command)
    command
      .option('--json', 'print the result, or the error, as JSON')
      .addHelpText('after', `\nExample:\n${definition.example.replace(/^/gm, '  ')}`)
      .action(() => definition.run(output, command.opts() as never, ...(command.processedArgs as never)))
  }
  return program
}

export async function runProgram(
  argv: string[],
  commands: Record<string, CommandEntry>,
  groups: Record<string, string>,
): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? undefined : 1))
  const output = new Output(argv.includes('--json'))
  try {
    await (await createProgram(argv, commands, groups, output)).parseAsync(argv, { from: 'user' })
  } catch (error) {
    if (!(error instanceof CommanderError)) {
      output.failure(error)
      process.exitCode = 1
    } else if (error.exitCode !== 0) {
      const path = [argv.slice(0, 2).join(' '), argv[0]].find((words) => words! in commands || words! in groups)
      const help = `See \`psephos ${path ? `${path} ` : ''}--help\`.`
      const message = error.message.replace(/^error: /, '').replace(/(?<![.)])$/, '.')
      if (error.code !== 'commander.help') output.failure(new UsageError(`${message} ${help}`))
      process.exitCode = 2
    }
  }
}
