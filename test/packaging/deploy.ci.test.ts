/** The commands of examples/deploy, from the installed tarball, with a project's folder for the machine's root. */
import { readFileSync } from 'node:fs'
import { expect, test } from '@jest/globals'
import { load, loadAll } from 'js-yaml'
import { choosePorts } from '../cluster/index.js'
import { needs } from '../jest/needs.js'
import { packedProject } from './packed.js'
import { root } from './project.js'
import { SLOW_MS } from './token-app.js'

const read = (file) => readFileSync(`${root}examples/deploy/${file}`, 'utf8')
const [unit, dockerfile] = [read('psephos.service'), read('Dockerfile')]
const compose = load(read('compose.yaml')).services.node
const pod = loadAll(read('statefulset.yaml'))[0].spec.template.spec

const words = (list) => list.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ')
const image = words(
  ['ENTRYPOINT', 'CMD'].flatMap((name) => JSON.parse(RegExp(`^${name} (.*)`, 'm').exec(dockerfile)[1])),
)
const state = `/var/lib/${/^StateDirectory=(.*)/m.exec(unit)[1]}`
const [{ env, readinessProbe }] = pod.containers

needs('systemd').test('systemd finds no fault in the unit', async () => {
  const project = await packedProject()
  expect(await project.run(`systemd-analyze verify '${root}examples/deploy/psephos.service'`)).not.toContain('psephos')
})

test.each([
  {
    name: 'systemd',
    founded: state,
    start: /^ExecStart=(.*)/m.exec(unit)[1],
    check: `psephos node status --dir ${state}`,
  },
  { name: 'Compose', founded: '/data/node', start: image, check: words(compose.healthcheck.test.slice(1)) },
  {
    name: 'Kubernetes',
    founded: '/secret',
    prepare: words(pod.initContainers[0].command),
    start: `env ${words(env.map(({ name, value }) => `${name}=${value}`))} ${image}`,
    check: `node -e "fetch('http://127.0.0.1:$HTTP${readinessProbe.httpGet.path}').then(({ ok }) => process.exit(+!ok))"`,
  },
])(
  "$name's commands start a fresh folder, stop on SIGTERM, and keep the ledger across a restart",
  async ({ founded, prepare = '', start, check }) => {
    const [project, [port, httpPort]] = await Promise.all([packedProject(), choosePorts(2)])
    const inside = (script) => script.replace(/(?<![\w$}*])\/(data|secret|voters|var)\b/g, `${project.folder}/$1`)
    await project.run(
      inside(`psephos key new ann.key
      psephos member init acme --dir ${founded} --address 127.0.0.1:${port} --officer ann=ann.key
      psephos genesis build --name test --contract contracts/token.ts *.member.json
      psephos genesis sign genesis.json --dir ${founded}
      psephos node init genesis.json *.signature.json --dir ${founded} --http-port ${httpPort}`),
    )
    const mint = `psephos call token.mint '{"to":"ann@acme","amount":"5"}' --key ann.key --profile ${founded}/profile.json`
    for (const balance of ['5', '10']) {
      await project.run(inside(prepare))
      await project.serve(inside(start), /"msg":"ready"/)
      expect(await project.run(inside(`HTTP=${httpPort}; ${check}; ${mint} --json`))).toContain(`"result":"${balance}"`)
      expect(await project.stop()).toEqual([0])
    }
  },
  SLOW_MS,
)
