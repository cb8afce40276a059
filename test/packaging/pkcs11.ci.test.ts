import { existsSync, readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { beforeAll, expect, test } from '@jest/globals'
import { TOOLS } from '../../scripts/tools/find.js'
import { excerptOf, readSamples } from '../docs/samples.js'
import { needs } from '../jest/needs.js'
import { packedProject } from './packed.js'
import { root } from './project.js'
import { SLOW_MS } from './token-app.js'

const guide = readFileSync(`${root}docs/keys.md`, 'utf8')
const PIN = '731945'
const MODULE = 'module-path=/usr/lib/softhsm/libsofthsm2.so'
const uriOf = (name, pin = `pin-value=${PIN}`) => `pkcs11:token=acme;object=${name}?${MODULE}&${pin}`

let app
beforeAll(async () => {
  app = await packedProject()
  await app.startDev('psephos dev contracts/token.ts --nodes 1')
}, SLOW_MS)

const run = (script) => app.run(`${excerptOf(guide, 'names')}\n${script}`)
const failing = (script) => run(`export PSEPHOS_DEBUG=1; if ${script}; then exit 1; fi`)

test('a plain install builds nothing for PKCS#11, and says what to add', async () => {
  expect(existsSync(`${app.folder}/node_modules/pkcs11js`)).toBe(false)
  expect(await failing(`psephos key show '${uriOf('ann')}'`)).toContain('npm install pkcs11js')
})

test("the guide's key service enrols, holds a session and reads a secret", async () => {
  for (const { file, text } of readSamples(guide)) app.write(file, text)
  expect(await app.runTypeScript('service.ts')).toBe('a secret\n')
})

const { describe } = needs(TOOLS.softhsm2() ? 'build-essential' : 'softhsm2')

describe('with SoftHSM', () => {
  let output
  beforeAll(async () => {
    // With this Node's own headers, so that none are downloaded. Apart, as the project's files are links.
    const headers = `export npm_config_nodedir='${dirname(dirname(process.execPath))}'`
    await app.run(`${headers}; mkdir addon; cd addon; echo {} > package.json
      ${excerptOf(guide, 'install')} --prefer-offline --no-audit --no-fund; mv node_modules/pkcs11js ../node_modules`)
    output = await run(`${excerptOf(guide, 'token')}\n${excerptOf(guide, 'use')}`)
  }, SLOW_MS)

  test('the guide makes a key in a token, and enrols it', async () => {
    expect(output).toContain('"id": "ann@member-1"')
    const shown = await run(`psephos key show 'pkcs11:object=ann?${MODULE}'`)
    expect(shown).toMatch(/^0[23][0-9a-f]{64}\n$/)
    expect(output).toContain(shown)
    expect(await failing('psephos key new "$KEY"')).toContain('already has a key of that name')
  })

  test('an officer whose key other tools imported founds a member, and governs; an audit checks its calls', async () => {
    const output = await run(`
      node -e "process.stdout.write(crypto.generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' }))" > ben.pem
      softhsm2-util --import ben.pem --token acme --label 'ben b' --id 0a01 --pin ${PIN}
      export PSEPHOS_PIN=${PIN}
      BEN='pkcs11:token=acme;id=%0A%01;object=ben%20b;type=private?${MODULE}'
      psephos member init acme --dir acme --address localhost:7400 --officer "ben=$BEN"
      psephos genesis build acme.member.json --name trial
      psephos officer add ben "$BEN" --threshold 1 --as officer-1
      psephos key new cat.key
      PSEPHOS_KEY=$BEN psephos user add cat cat.key
      psephos query _ledger.whoami --key "$BEN"
      node --input-type=module -e "
        import { connect, loadKey } from 'psephos'
        const ledger = await connect({ profile: '.psephos/profile.json', signer: await loadKey('cat.key') })
        await ledger.height().finally(() => ledger.close())"
      psephos audit export ledger.jsonl --dir .psephos/member-1
      psephos audit verify ledger.jsonl`)
    expect(output).toContain('Enrolled cat@member-1')
  })

  test('the SDK makes calls at once with it, opens secrets, and goes on after the device ends its sessions', async () => {
    app.write(
      'hsm.ts',
      `import pkcs11js from 'pkcs11js'
      import { connect, loadKey } from 'psephos'
      const signer = await loadKey('${uriOf('ann')}')
      const ledger = await connect({ profile: '.psephos/profile.json', signer })
      const secret = await ledger.encrypt(12n, { to: ['alice@member-1', 'ann@member-1'] })
      const signatures = await Promise.all(Array.from({ length: 20 }, (_, at) => signer.sign(Uint8Array.of(at))))
      console.log(signatures.every(({ length }) => length === 64), await ledger.decrypt(secret))
      const device = new pkcs11js.PKCS11()
      device.load('/usr/lib/softhsm/libsofthsm2.so')
      for (const slot of device.C_GetSlotList(true)) device.C_CloseAllSessions(slot)
      console.log((await ledger.whoami()).id, JSON.stringify(signer).includes('${PIN}'))
      await ledger.close()`,
    )
    process.env.SOFTHSM2_CONF = `${app.folder}/softhsm.conf`
    expect(await app.runTypeScript('hsm.ts')).toBe('true 12n\nann@member-1 false\n')
  })

  test('psephos serve commits a call with it', async () => {
    const serve = `env SOFTHSM2_CONF=softhsm.conf psephos serve --key '${uriOf('ann')}' --json`
    const { url, token } = JSON.parse((await app.serve(serve, /\{"ready".*\n/))[0])
    const headers = { authorization: `Bearer ${token}` }
    const body = '{"to":"ann@member-1","amount":"5"}'
    const response = await fetch(`${url}/v1/contracts/token/mint`, { method: 'POST', headers, body })
    expect(await response.json()).toMatchObject({ result: '5' })
  })

  test('an Ed25519 key in a token signs too', async () => {
    const output = await run(`
      node -e "process.stdout.write(crypto.generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }))" > ed.pem
      softhsm2-util --import ed.pem --token acme --label ed --id 0b --pin ${PIN}
      psephos user add ed '${uriOf('ed')}' --as officer-1
      psephos query _ledger.whoami --key '${uriOf('ed')}'`)
    expect(output).toContain('"id": "ed@member-1"')
  })

  test('no output shows a PIN, and each error names its cause', async () => {
    const cases = {
      'refuses the PIN': `query _ledger.whoami --key '${uriOf('ann', `pin-value=9${PIN}`)}'`,
      'needs its PIN': `query _ledger.whoami --key '${uriOf('ann', '')}'`,
      'has no private key': `query _ledger.whoami --key '${uriOf('nobody')}'`,
      'several private keys': `key request 'pkcs11:token=acme?${MODULE}&pin-value=${PIN}' x@member-1`,
      'fits no token': `key show '${uriOf('ann').replace('acme', 'other')}'`,
      'may have only these': `key show '${uriOf('ann', `pin-value=1&${PIN}`)}'`,
      'absolute path': `key show 'pkcs11:object=ann?pin-value=${PIN}'`,
      'cannot start': `key show 'pkcs11:object=ann?module-path=/nowhere.so&pin-value=${PIN}'`,
      'no key named': `query _ledger.whoami --as '${uriOf('ann')}'`,
      'unknown option': `key show '--key=${uriOf('ann')}'`,
    }
    for (const [cause, command] of Object.entries(cases)) {
      const output = await failing(`psephos ${command} --json`)
      expect([output.includes(cause), output.includes(PIN), output]).toEqual([true, false, output])
    }
    expect(
      await run(`psephos key show '${uriOf('ann')}' --json; psephos key new '${uriOf('dan')}' --json`),
    ).not.toContain(PIN)
  })
})
