import { readFileSync } from 'node:fs'
import { expect, test } from '@jest/globals'
import { choosePorts, root } from '../cluster/index.js'
import { excerptOf, readSamples, runSamples } from '../docs/samples.js'

const pageOf = (name) => readFileSync(`${root}docs/${name}.md`, 'utf8')
const notes = readSamples(pageOf('governance')).find(({ file }) => file === 'contracts/notes.ts')

const SPANNING = `
import { connect, loadKey } from 'psephos'
const ledger = await connect({ profile: '.psephos/profile.json', signer: await loadKey('.psephos/keys/bob.key') })
const calls = process.argv.slice(2).map((shard) => ledger.shard(shard).contract('notes').write.prepare({ text: shard }))
console.log(await ledger.batch(calls).then(() => 'committed', ({ message }) => message))
await ledger.close()`

/** Only main has a record of repo. */
const SIBLING = `
import { connect, loadKey } from 'psephos'
const ledger = await connect({ profile: 'bonds-member-2/profile.json', signer: await loadKey('.psephos/keys/bob.key') })
const whoami = (one, shard) => one.shard(shard).whoami().then(({ id }) => id, ({ message }) => message)
const main = ledger.shard('main')
const refusal = await whoami(main, 'repo')
console.log([refusal, await whoami(main, refusal.slice(-64)), await whoami(ledger, 'repo')].join('\\n'))
await ledger.close()`

test('shards are created, filled, linked, unlinked and given a member by the steps of the guide', async () => {
  const dev = { action: 'run', text: 'psephos dev contracts/notes.ts --nodes 3' }
  const addresses = (await choosePorts(4)).map((port) => `127.0.0.1:${port}`)
  await runSamples([{ ...notes, isTypeScript: false }, dev], async (project) => {
    const run = (script) => project.run(script)
    const follow = (step, env = '', more = '') => run(`${env}\n${excerptOf(pageOf('shards'), step)} ${more}`)
    const join = (n, more) => follow('join', `MEMBER=member-${n} ADDRESS=${addresses[n - 1]}`, more)
    const start = (dir) => project.serve(`env PSEPHOS_HTTP_PORT=0 psephos node start --dir ${dir}`, /"msg":"ready"/)
    const span = (shards) => run(`node span.js ${shards}`)
    project.write('span.js', SPANNING)

    expect(await follow('create')).toMatch(/trusts the members of bonds[^]*_shards.create is enacted/)
    await expect(join(3)).rejects.toThrow('member-3 is no founder of bonds')
    expect(await join(1, '--no-wait')).toContain('Waiting for member-2')
    expect(await run('psephos shard list')).toMatch(/bonds +waits for member-2/)
    const [first, second] = await Promise.all([join(1), join(2)])
    const [, genesisHash] = /genesis hash (\w{64})/.exec(first)
    expect(second).toContain(genesisHash)
    await Promise.all([start('bonds-member-1'), start('bonds-member-2')])
    expect(await join(1)).toContain(genesisHash)

    expect(await follow('fill')).toMatch(new RegExp(`bonds +linked +member-1,member-2 +${genesisHash}`))
    expect(await run('psephos query _ledger.whoami --shard bonds --as alice')).toContain('alice@member-1')
    await expect(run('psephos query _ledger.whoami --shard bonds --as carol')).rejects.toThrow('not enrolled')
    expect(await span('main bonds')).toBe('committed\n')

    await run(`
      psephos shard create repo --members member-2 --user bob@member-2 --as officer-2 | awk '/^Proposed/ { print $3 }' |
        xargs psephos proposal approve --as officer-3
      psephos shard join repo --from .psephos/member-2 --dir repo --address ${addresses[3]}`)
    const explorersIn = async (dir) => Object.keys(JSON.parse(await run(`cat ${dir}/config.json`)).explorers).sort()
    expect(await explorersIn('repo')).toEqual(['bonds', 'main'])
    expect(await explorersIn('.psephos/member-2')).toEqual(['bonds', 'repo'])
    await start('repo')
    await run('psephos contract deploy contracts/notes.ts --shard repo --as officer-2')
    project.write('sibling.js', SIBLING)
    expect(await run('node sibling.js')).toMatch(
      /give its genesis hash: \w{64}\nbob@member-2\n.*no shard is named "repo"/,
    )
    expect(await follow('link')).toContain('As home, bonds sees the quorum rules')
    expect(await span('bonds repo')).toBe('committed\n')
    await follow('unlink')
    expect(await span('bonds repo')).toContain('linked')

    await follow('add', `ADDRESS=${addresses[2]}`)
    await start('bonds-member-3')
    const relinked = await run(
      'psephos shard link bonds bonds-member-1/profile.json --shard repo --as officer-2 --json',
    )
    expect(JSON.parse(relinked).result).toMatchObject({ genesisHash, epoch: 1, mayBeHome: true })
    expect(await span('bonds repo')).toBe('committed\n')
  })
}, 300_000)
