// What `npm start` shows on a new network: three transfers on six replicas, each decided in another way.
import { execFile, spawnSync } from 'node:child_process'
import { promisify } from 'node:util'
import { connect, loadKey, PsephosError, type CertificateView } from 'psephos'
import type { DevNetwork } from './network.js'
import type token from './token/token.js'

const BOB = 'bob@member-2'
const CAROL = 'carol@member-3'

function show(verdict: string, id: string, { path, digest, signers, votes }: CertificateView): void {
  console.log(`   ${verdict}, on the ${path} path`)
  console.log(`   transaction  ${id}`)
  if (digest) console.log(`   effects      ${digest}`)
  console.log(`   certificate  signed by ${signers.join(', ')}`)
  for (const { member, vote, reason } of votes) console.log(`     ${member}   ${vote}${reason ? `: ${reason}` : ''}`)
}

export async function runDemo({ profile, keys, nodes }: DevNetwork, cli: string): Promise<void> {
  /** Each member sets its own block list, on its own node. */
  const command = (dir: string, blocked: string[]): string[] => [
    cli,
    'settings',
    'set',
    'token-rules',
    JSON.stringify({ blocked }),
    '--dir',
    dir,
  ]
  const block = (members: DevNetwork['nodes'], blocked: string[]): Promise<unknown> =>
    Promise.all(members.map(({ dir }) => promisify(execFile)(process.execPath, command(dir, blocked))))
  const officer = await connect({ profile, signer: await loadKey(`${keys}/officer-1.key`) })
  const alice = await connect({ profile, signer: await loadKey(`${keys}/alice.key`) })
  const coin = alice.contract<typeof token>('token')
  const objectors = nodes.slice(1, 5)
  // No later start runs the demo, so one that Ctrl-C cuts short must not leave Carol blocked.
  const unblockOnExit = (): void => objectors.forEach(({ dir }) => spawnSync(process.execPath, command(dir, [])))
  process.once('exit', unblockOnExit)

  try {
    await officer.contract<typeof token>('token').mint({ to: 'alice@member-1', amount: 100n })

    console.log('\n1. Alice pays Bob 5. Every member agrees, so it commits in one round trip.')
    const paid = await coin.transfer({ to: BOB, amount: 5n })
    show(`committed, leaving her ${paid.result}`, paid.id, paid.certificate)

    console.log('\n2. member-2 puts Carol on its private block list, and Alice pays her 5. One objection is outvoted.')
    await block(objectors.slice(0, 1), [CAROL])
    const disputed = await coin.transfer({ to: CAROL, amount: 5n })
    show(`committed, leaving her ${disputed.result}`, disputed.id, disputed.certificate)

    console.log('\n3. Three more members block Carol, and Alice tries again.')
    await block(objectors.slice(1), [CAROL])
    const error = await coin.transfer({ to: CAROL, amount: 5n }).catch((error: unknown) => error)
    if (!(error instanceof PsephosError) || error.code !== 'POLICY_REJECTED') throw error
    show(
      `${error.code}, leaving her ${await coin.balance({ account: 'alice@member-1' })}`,
      error.id!,
      error.certificate!,
    )
  } finally {
    await Promise.all([officer.close(), alice.close(), block(objectors, [])])
    process.off('exit', unblockOnExit)
  }
}
