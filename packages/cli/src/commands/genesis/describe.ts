import { hashGenesis, unstatedFaults } from '@psephos/core'
import type { Founding } from '@psephos/node'
import { hashArtifact } from '@psephos/sandbox'
import { columns } from '../../frame/output.js'

export function describeTolerance(members: number): string {
  const { f } = unstatedFaults(members)
  if (f > 0) return `${members} members tolerate ${f} that ${f === 1 ? 'is' : 'are'} down or dishonest.`
  return `With ${members} member${members === 1 ? '' : 's'}, one node that stops halts the network. Six tolerate one.`
}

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
  return [
    { name: genesis.name, genesisHash, foundedAt, members, contracts },
    [
      ...columns([
        ['network', genesis.name, `founded ${foundedAt}`],
        ...members.flatMap(({ name, key, addresses, officers, threshold }) => [
          ['member', name, `${key}  ${addresses.join(' ')}`],
          ...officers.map((officer) => ['', `  ${officer.name}`, `${officer.key}  officer, ${threshold} needed`]),
        ]),
        ...contracts.map(({ code, files }) => ['contract', '', `${code}  ${files.join(' ')}`]),
        ['genesis', 'hash', genesisHash],
      ]),
      describeTolerance(members.length),
    ],
  ]
}
