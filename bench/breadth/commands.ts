import { copyFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { pathsOf } from '@psephos/node'
import type { Bench, Figures } from '../harness/bench.js'
import { scratchFolder } from '../harness/children.js'
import { psephos, sdk } from '../harness/product.js'
import { writeContract } from './crowd.js'

/** Each command once, from the start of its process to its end. Those that change the membership have their own row. */
export async function timeCommands(bench: Bench): Promise<Figures> {
  const { replicas, founded } = bench.cluster
  const cwd = scratchFolder()
  const figures: Figures = {}
  /** No word of a line holds a space. */
  async function time(name: string, line: string, ...more: string[]): Promise<Record<string, string>> {
    const { tookMs, result } = await psephos<Record<string, string>>(cwd, ...line.split(' '), ...more)
    figures[`${name}Ms`] = tookMs
    return result
  }
  const asOfficer = (name: string, line: string, member = 0) =>
    time(name, `${line} --profile profile.json --key officer-${member}.key`)
  const atNode = (name: string, line: string) => time(name, line, '--dir', replicas[0]!.dir)

  const user = `clerk-${await bench.cluster.settle()}`
  const { genesisHash } = founded.profile
  const requestOf = (name: string) =>
    sdk.requestEnrolment({ signer: sdk.generateKey(), user: `${name}@member-1`, genesisHash })
  const names = Array.from({ length: bench.scaled(1000) }, (_, at) => `${user}-${at}`)
  const staff = await Promise.all(names.map(async (name) => `${name},${await requestOf(name)}\n`))
  await copyFile(pathsOf(replicas[0]!.dir).profile, join(cwd, 'profile.json'))
  await Promise.all(founded.officers.map((key, at) => sdk.saveKey(join(cwd, `officer-${at}.key`), key)))
  await writeFile(join(cwd, 'staff.csv'), ['name,key\n', ...staff])
  await writeFile(join(cwd, 'long.json'), JSON.stringify({ key: 5, text: 'x'.repeat(100_000) }))
  await writeContract(cwd, user)

  await time('init', 'init app')
  await time('keyNew', 'key new ann.key')
  await time('keyShow', 'key show ann.key')
  await time('memberInit', 'member init acme --dir node --address 127.0.0.1:7400 --officer ann=ann.key')
  await time('genesisBuild', `genesis build --name trade --contract ${user}.ts acme.member.json`)
  await time('genesisSign', 'genesis sign genesis.json --dir node')
  await time('genesisVerify', 'genesis verify genesis.json acme.signature.json')
  await time('nodeInit', 'node init genesis.json acme.signature.json --dir node')

  const { id } = await asOfficer('call', 'call shelf.put {"key":6,"text":"note"}')
  await asOfficer('call100Kb', 'call shelf.put @long.json')
  await asOfficer('call1000Writes', 'call shelf.fill {"count":1000}')
  await asOfficer('query', 'query shelf.get {"key":6}')
  await asOfficer('query100Kb', 'query shelf.get {"key":5}')
  await asOfficer('query1000Rows', 'query shelf.page')
  await asOfficer('status', `status ${id}`)

  await asOfficer('userAdd', `user add ${user} ann.key`)
  await asOfficer('userAdd1000', 'user add --csv staff.csv')
  await asOfficer('userSetRoles', `user set-roles ${user} treasurer`)
  await asOfficer('userRotate', `user rotate ${user} ${await requestOf(user)}`)
  await asOfficer('userRevoke', `user revoke ${user}`)
  await asOfficer('userList', 'user list')
  await asOfficer('memberList', 'member list')

  await time('contractBuild', `contract build ${user}.ts`)
  const { id: proposal } = await asOfficer('contractDeploy', `contract deploy ${user}.ts`)
  await asOfficer('contractDiff', `contract diff --proposal ${proposal}`)
  await asOfficer('contractVerify', `contract verify --proposal ${proposal} ${user}.ts`)
  await asOfficer('contractList', 'contract list')
  await asOfficer('proposalList', 'proposal list')
  await asOfficer('proposalShow', `proposal show ${proposal}`)
  await asOfficer('proposalApprove', `proposal approve ${proposal}`, 1)
  await asOfficer('proposalReject', `proposal reject ${proposal} --reason unwanted`, 2)
  await asOfficer('proposalCancel', `proposal cancel ${proposal}`)

  await atNode('settingsSet', 'settings set transfers-policy {"minimum":"0"}')
  await atNode('settingsShow', 'settings show transfers-policy')
  await atNode('nodeStatus', 'node status')
  await atNode('nodeDoctor', 'node doctor')
  await atNode('nodeBackup', 'node backup node.backup')
  await atNode('auditExport', 'audit export ledger.jsonl')
  await time('auditVerify', 'audit verify ledger.jsonl')
  return figures
}
