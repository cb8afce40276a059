import { mkdir, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { withoutRepeats, type Built, type ConsoleLine } from '@psephos/sandbox'
import { writeJsonFile } from '@psephos/sdk/files'
import { describeTolerance } from '@psephos/sdk/governance/tolerance'
import { ContractFiles } from '../dev/contracts.js'
import { DEFAULT_NODES, DevNetwork, type DevNode } from '../dev/network.js'
import { NodeProcess } from '../dev/node-process.js'
import { voterOption, type DevVoter } from '../dev/voters.js'
import { defineCommand, wholeNumber } from '../frame/command.js'
import { columns, type Output } from '../frame/output.js'
import { stopRequested } from '../frame/stop-request.js'

interface Options {
  nodes?: number
  dir: string
  port?: number
  voter?: DevVoter[]
}

function announce(output: Output, network: DevNetwork, nodes: (DevNode & { pid: number })[], built: Built[]): void {
  const { profilePath: profile, keysDir: keys, isNew } = network
  const explorer = nodes[0]!.http
  output.result({ ready: true, isNew, profile, keys, explorer, nodes }, [
    ...columns([
      ...nodes.map(({ member, pid, http }) => [member, `${http}  process ${pid}`]),
      ['contracts', built.map(({ manifest }) => manifest.name).join(', ') || 'none given'],
      ['profile', profile],
      ['keys', keys],
      ['explorer', explorer],
    ]),
    `${describeTolerance(nodes.length, network.faults!)} Ctrl-C stops the network, and keeps its data.`,
  ])
}

export default defineCommand<Options, [files: string[]]>({
  example: 'psephos dev contracts/*.ts',
  configure: (command) =>
    command
      .argument('[files...]', 'contracts and policies to deploy, and to deploy again when they are saved')
      .option('--nodes <count>', `how many members (default: ${DEFAULT_NODES})`, wholeNumber(1, 32))
      .option('--dir <folder>', 'where the network keeps its data and keys', '.psephos')
      .option('--port <port>', 'the first of two ports for each node (default: free ones)', wholeNumber(1, 65_400))
      .option(
        '--voter <member=file>',
        "give a member's node a voter, in TypeScript or JavaScript; may be repeated",
        voterOption,
      ),
  async run(output, options, files) {
    const stop = stopRequested()
    const print = ({ contract, text }: ConsoleLine): void =>
      text.split('\n').forEach((line) => output.note(`[${contract}] ${line}`))
    const onConsole = withoutRepeats(print)
    const printTopLevels = (all: Built[]): void => all.forEach(({ code, printed }) => onConsole(code, printed()))
    const network = new DevNetwork(options.dir, onConsole)
    const contracts = new ContractFiles(files)
    const built = await contracts.build()
    printTopLevels(built)
    // The folder holds private keys, and often lies in a repository.
    if (await mkdir(network.dir, { recursive: true })) await writeFile(join(network.dir, '.gitignore'), '*\n')
    const lock = await network.lock()
    const { nodes, profile } = await network.prepare(
      options,
      built.map(({ artifact }) => artifact),
    )
    await rm(network.profilePath, { force: true })
    const processes = nodes.map(({ member, dir }) => new NodeProcess(member, dir, onConsole))
    let isStopping = false

    async function serve(): Promise<void> {
      await Promise.all(processes.map(({ ready }) => ready))
      const deploy = async (all: Built[]): Promise<string[]> =>
        (await import('../dev/deploy.js')).deployAsOfficers(network, profile, all)
      if (!network.isNew && built.length > 0) await deploy(built)
      await writeJsonFile(network.profilePath, profile, { replace: true })
      const running = nodes.map(({ member, dir, http }, index) => ({ member, pid: processes[index]!.pid, dir, http }))
      announce(output, network, running, built)
      for (const { member, dir, ended } of processes) {
        const again = `Start it again with: psephos node start --dir ${dir}`
        void ended.then((how) => isStopping || output.note(`${member} has ended (${how}). ${again}`))
      }
      contracts.watch(async () => {
        try {
          const saved = await contracts.build()
          printTopLevels(saved)
          const names = await deploy(saved)
          if (names.length > 0) output.note(`Deployed ${names.join(', ')}.`)
        } catch (error) {
          output.note(`Not deployed: ${(error as Error).message}`)
        }
      })
      // With every node dead, nothing else would keep this process, and the nodes' ports and folders, its own.
      setInterval(() => {}, 2 ** 30)
      await stop
    }

    try {
      await Promise.race([serve(), stop])
    } catch (error) {
      output.failure(error)
      process.exitCode = 1
    }
    isStopping = true
    contracts.close()
    await Promise.all(processes.map((node) => node.stop()))
    await lock.close()
    process.exit()
  },
})
