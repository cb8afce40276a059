import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { SourceMap } from 'node:module'
import { beforeAll, describe, expect, test } from '@jest/globals'
import { packedProject } from './packed.js'
import { root } from './project.js'
import { createProject, INSTALL, SLOW_MS } from './token-app.js'

describe.each(['psephos', '@psephos/sdk'])('the tarball of %s', (name) => {
  let project, dist, scripts, bill
  const read = (file) => readFileSync(`${dist}/${file}`, 'utf8')
  const mapOf = (script) => JSON.parse(read(`${script}.map`))

  beforeAll(async () => {
    project = await packedProject(name)
    dist = `${project.folder}/node_modules/${name}/dist`
    scripts = readdirSync(dist).filter((file) => file.endsWith('.js'))
    bill = JSON.parse(read('sbom.cdx.json'))
  }, SLOW_MS)

  test('has a source map for each script, which leads to the line in the source', () => {
    const property = 'isTimeInDoubt'
    const holders = scripts.filter((script) => read(script).includes(property))
    expect(new Set(holders.map((script) => script.startsWith('browser'))).size).toBe(2)
    for (const script of scripts) expect(read(script)).toContain(`//# sourceMappingURL=${script}.map`)
    for (const script of holders) {
      const before = read(script).split(property)[0].split('\n')
      const map = mapOf(script)
      const { originalSource, originalLine } = new SourceMap(map).findEntry(before.length - 1, before.at(-1).length)
      expect(map.sourcesContent[map.sources.indexOf(originalSource)].split('\n')[originalLine]).toContain(property)
    }
  })

  test('lists each package whose code it holds in its bill of materials, with the text of its licence', () => {
    const maps = readdirSync(dist, { recursive: true }).filter((file) => file.endsWith('.js.map'))
    const sources = maps.flatMap((file) => JSON.parse(read(file)).sources)
    const held = new Set(sources.flatMap((file) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file)?.[1] ?? []))
    expect(held).toContain('libp2p')
    const notices = read('THIRD-PARTY-LICENSES.txt').split(/^={80}\n(?=\S+ \S+ \(.*\)$)/m)
    for (const each of held) {
      const { version } = bill.components.find((component) => component.name === each) ?? {}
      const notice = notices.find((text) => text.startsWith(`${each} ${version} (`))
      expect([each, notice]).toEqual([each, expect.stringMatching(/^(?=[^]{500}).*\n[^]*(warrant|as.is)/i)])
    }
  })

  test('has a CycloneDX bill that also lists what npm installs, and whose references all lead somewhere', async () => {
    expect(bill).toMatchObject({ bomFormat: 'CycloneDX', specVersion: '1.6', metadata: { component: { name } } })
    const { dependencies } = JSON.parse(read('../package.json'))
    expect(bill.components.map(({ name }) => name)).toEqual(expect.arrayContaining(Object.keys(dependencies)))
    const refs = [bill.metadata.component, ...bill.components].map((component) => component['bom-ref'])
    expect(new Set(refs).size).toBe(refs.length)
    expect(new Set(bill.dependencies.flatMap(({ ref, dependsOn }) => [ref, ...dependsOn]))).toEqual(new Set(refs))
    expect(existsSync(`${dist}/${name === 'psephos' ? '../' : ''}SECURITY.md`)).toBe(true)
  })

  test('has npm install exactly the versions that the tests ran on', () => {
    const { dependencies } = JSON.parse(read('../package.json'))
    const { packages } = JSON.parse(readFileSync(`${root}package-lock.json`, 'utf8'))
    expect(dependencies).toHaveProperty('sodium-native')
    for (const [each, asked] of Object.entries(dependencies))
      expect([each, asked]).toEqual([each, packages[`node_modules/${each}`].version])
  })
})

test(
  "a project that psephos init makes installs on a colleague's machine",
  async () => {
    const [mine, theirs] = [await packedProject(), createProject()]
    await mine.run(`psephos init "it's mine" && mv it* '${theirs.folder}/app' && rm -r node_modules *.tgz`)
    theirs.cwd += '/app'
    await theirs.run(`rm -r node_modules && npm pkg delete devDependencies && ${INSTALL}`)
    expect(await theirs.run('psephos contract build contracts/*.ts')).toContain('token-rules')
    expect(await theirs.run('cat package.json package-lock.json')).not.toMatch(/psephos-project-|file:[/.]/)
  },
  SLOW_MS,
)
