import { Committee, hashGenesis } from '@psephos/core'
import type { Founding } from '@psephos/node'
import { hashArtifact } from '@psephos/sandbox'
import { describeTolerance } from '@psephos/sdk/governance/tolerance'
import { columns } from '../../frame/output.js'

/** What a member should check before it signs, as JSON and as lines. */
export function describeFounding({ genesis, founders, artifacts }: Founding): [object, string[]] {
  const genesisHash = hashGenesis(genesis)
  const foundedAt = new Date(genesis.timeMs).toISOString()
  const contracts = artifacts.map((artifact) => ({
    code: hashArtifact(artifact),
    files: Object.keys(artifact.sources),
  }))
  const members = founders.map(({ name, key, addresses, officers, threshold }) => {
    return { name, key, addresses, officers, threshold }
  })
  const { faults } = new Committee(0, genesis.members, genesis.faults)
  const { timing } = genesis
  const spans = Object.entries(timing).map(([name, ms]) => `${name.replace('Ms', '')} ${ms}`)
  return [
    { name: genesis.name, genesisHash, foundedAt, members, contracts, faults, timing },
    [
      ...columns([
        ['network', genesis.name, `founded ${foundedAt}`],
        ...members.flatMap(({ name, key, addresses, officers, threshold }) => [
          ['member', name, `${key}  ${addresses.join(' ')}`],
          ...officers.map((officer) => ['', `  ${officer.name}`, `${officer.key}  officer, ${threshold} needed`]),
        ]),
        ...contracts.map(({ code, files }) => ['contract', '', `${code}  ${files.join(' ')}`]),
        ['timing', 'in ms', spans.join(', ')],
        ['genesis', 'hash', genesisHash],
      ]),
      describeTolerance(members.length, faults),
    ],
  ]
}
