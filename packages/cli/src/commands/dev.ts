import { mkdir, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { withoutRepeats, type Built, type ConsoleLine } from '@psephos/sandbox'
import { writeJsonFile } from '@psephos/sdk/files'
import { describeTolerance } from '@psephos/sdk/governance/tolerance'
import { ContractFiles, type DevBuilt } from '../dev/contracts.js'
import { DEFAULT_NODES, DevNetwork, type DevNode, type DevOptions, type DevShard } from '../dev/network.js'
import { NodeProcess } from '../dev/node-process.js'
import { shardsOption } from '../dev/shard-plans.js'
import { voterOption } from '../dev/voters.js'
import { defineCommand, wholeNumber } from '../frame/command.js'
import { columns, type Output } from '../frame/output.js'
import { stopRequested } from '../frame/stop-request.js'

interface Options extends DevOptions {
  dir: string
}

function nameOf({ member, shard }: DevNode, shards: DevShard[]): string {
  return shards.length > 1 ? `${shard}/${member}` : member
}

function announce(output: Output, network: DevNetwork, shards: DevShard[], pids: number[], built: Built[]): void {
  const { profilePath: profile, keysDir: keys } = network
  const nodes = shards
    .flatMap(({ nodes }) => nodes)
    .map(({ member, shard, dir, http }, index) => ({ member, shard, pid: pids[index]!, dir, http }))
  const { isNew, faults, genesis } = shards[0]!
  const explorer = nodes[0]!.http
  output.result({ ready: true, isNew, profile, keys, explorer, nodes }, [
    ...columns([
      ...nodes.map((node) => [nameOf(node, shards), `${node.http}  process ${node.pid}`]),
      ['contracts', built.map(({ manifest }) => manifest.name).join(', ') || 'none given'],
      ['profile', profile],
      ['keys', keys],
      ['explorer', explorer],
    ]),
    `${describeTolerance(genesis.members.length, faults)} Ctrl-C stops the network, and keeps its data.`,
  ])
}

export default defineCommand<Options, [files: string[]]>({
  example: 'psephos dev contracts/*.ts',
  configure: (command) =>
    command
      .argument(
        '[files...]',
        'contracts and policies to deploy, and again when they are saved; shard=file for one shard',
      )
      .option('--nodes <count>', `how many members (default: ${DEFAULT_NODES})`, wholeNumber(1, 32))
      .option(
        '--shards <count|name=members>',
        'how many linked shards in all, or one more, as in bonds=member-1,member-2; may be repeated',
        shardsOption,
      )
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
    const shards = await network.prepare(options, built)
    await rm(network.profilePath, { force: true })
    const processes = shards
      .flatMap(({ nodes }) => nodes)
      .map((node) => new NodeProcess(nameOf(node, shards), node.dir, onConsole))
    let isStopping = false

    async function serve(): Promise<void> {
      await Promise.all(processes.map(({ ready }) => ready))
      const officers = () => import('../dev/officers.js')
      const deploy = async (all: DevBuilt[], where = shards): Promise<string[]> =>
        (await officers()).deployAsOfficers(network, where, all)
      const kept = shards.filter(({ isNew }) => !isNew)
      if (kept.length > 0 && built.length > 0) await deploy(built, kept)
      if (shards.length > 1) await (await officers()).linkAsOfficers(network, shards)
      await writeJsonFile(network.profilePath, shards[0]!.profile, { replace: true })
      announce(
        output,
        network,
        shards,
        processes.map(({ pid }) => pid),
        built,
      )
      for (const { name, dir, ended } of processes) {
        const again = `Start it again with: psephos node start --dir ${dir}`
        void ended.then((how) => isStopping || output.note(`${name} has ended (${how}). ${again}`))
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
