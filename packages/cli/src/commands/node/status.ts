import {
  dangerOfStopping,
  describeShard,
  findRunningNode,
  readConfig,
  shardsInUse,
  type NodeStatus,
} from '@psephos/node'
import { MAIN_SHARD } from '@psephos/protocol/shards'
import { describeTolerance, suggestFaults } from '@psephos/sdk/governance/tolerance'
import { defineCommand, UsageError } from '../../frame/command.js'
import { dirOption, type FolderOptions } from '../../frame/node-folder.js'
import { columns } from '../../frame/output.js'

function describe(status: NodeStatus, danger: string | undefined): string[] {
  const peers = status.peers.map(({ member, connected, problem }) => [
    member,
    connected ? 'connected' : `not connected: ${problem ?? 'no answer yet'}`,
  ])
  const n = status.peers.length + (status.member === undefined ? 0 : 1)
  const suggestion = suggestFaults(n, status.faults)
  return columns([
    ['node', `${status.member ?? 'an observer'}, process ${status.pid}, Psephos ${status.version}, ${status.http}`],
    ['network', `${status.network.name}, ${status.network.genesisHash}`],
    ...(status.shard === MAIN_SHARD && status.shards.length === 0 ? [] : [['shard', status.shard]]),
    ['state', [status.ready ? 'ready' : 'not ready', ...status.conditions].join(', ')],
    ['ledger', `block ${status.height}, epoch ${status.epoch}, ${Math.round(status.behindMs)} ms behind its peers`],
    ['faults', describeTolerance(n, status.faults)],
    ...(suggestion ? [['hint', suggestion]] : []),
    ['disk', `${status.freeDiskMb} MB free`],
    ['safe to stop', danger ? `no: ${danger}` : 'yes'],
    ...(status.controls ?? []).map(({ control, problem }) => ['warning', `${control}: ${problem}`]),
    ...peers,
    ...shardsInUse(status).map((shard) => [`shard ${shard.name}`, describeShard(shard)]),
  ])
}

export default defineCommand<FolderOptions & { safeToStop?: boolean }>({
  example: 'psephos node status --safe-to-stop --dir node && systemctl restart psephos',
  configure: (command) =>
    command
      .addOption(dirOption())
      .option('--safe-to-stop', 'succeed only if the network would carry on without this node, not if it is ready'),
  async run(output, { dir, safeToStop }) {
    await readConfig(dir, process.env)
    const node = await findRunningNode(dir)
    if (!node) throw new UsageError(`no node runs in ${dir}: start it with \`psephos node start\``, 'NOT_RUNNING')
    const status = await node.status()
    const danger = dangerOfStopping(status)
    output.result({ ...status, safeToStop: danger === undefined }, describe(status, danger))
    const fault = safeToStop ? danger : status.ready ? undefined : `it is not ready: ${status.conditions.join(', ')}`
    if (fault === undefined) return
    output.note(`error: ${fault}`)
    process.exitCode = 1
  },
})
