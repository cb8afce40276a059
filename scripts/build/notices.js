// What a published package holds of others' work: their licences, and a CycloneDX bill of materials.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { readManifest, root } from '../root.js'

const INTERPRETER = 'node_modules/@jitl/quickjs-wasmfile-release-sync'
const read = (file) => readFileSync(root + file, 'utf8')
const { packages: locked } = JSON.parse(read('package-lock.json'))

/** For a package that names its licence and ships no text of it, or only a pointer to it. Of a choice, the first here is taken. */
const STANDARD_TEXTS = {
  'Apache-2.0': 'LICENSE',
  MIT: 'scripts/build/MIT.txt',
  Unlicense: 'scripts/build/Unlicense.txt',
}
const SHORTEST_LICENCE = 700

/** The folders, as the lockfile names them, of the packages that these files come from. */
function bundledPackages(inputs) {
  const folders = new Set(inputs.map((file) => file.match(/^(.*\/)?node_modules\/(@[^/]+\/)?[^/]+/)?.[0]))
  if (inputs.some((file) => file.startsWith('packages/sandbox/'))) folders.add(INTERPRETER)
  return [...folders].filter((folder) => locked[folder]).sort()
}

function noticeOf(folder) {
  const { name, version, license, author } = readManifest(`${root}${folder}/`)
  const isNotice = (file) => file.isFile() && /^(licen[cs]e|notice|copying)/i.test(file.name)
  const texts = readdirSync(root + folder, { withFileTypes: true })
    .filter(isNotice)
    .map((file) => read(`${folder}/${file.name}`))
  const standard = Object.keys(STANDARD_TEXTS).find((id) => `${license}`.split(/ OR |[()]/).includes(id))
  if (standard && !texts.some(({ length }) => length >= SHORTEST_LICENCE)) {
    texts.push(
      `By ${author?.name ?? author ?? `the authors of ${name}`}, under these terms:`,
      read(STANDARD_TEXTS[standard]),
    )
  }
  return [`${name} ${version} (${license ?? 'as below'})`, ...texts].join('\n\n')
}

/** The folders of the packages that npm installs for the one in `folder`. */
function dependenciesOf(folder) {
  const { dependencies, optionalDependencies } = locked[folder]
  const find = (name, from) => {
    const found = `${from && `${from}/`}node_modules/${name}`
    if (locked[found] || !from) return found
    return find(name, from.slice(0, Math.max(0, from.lastIndexOf('/node_modules/'))))
  }
  const names = Object.keys({ ...dependencies, ...optionalDependencies })
  return names.map((name) => find(name, folder)).filter((found) => locked[found])
}

function identify(name, version, license) {
  const purl = `pkg:npm/${name.replace('@', '%40')}@${version}`
  const licenses = license && [/ /.test(license) ? { expression: license } : { license: { id: license } }]
  return { type: 'library', 'bom-ref': purl, name, version, purl, licenses }
}

function componentOf(folder, isBundled) {
  const { name = folder.split('node_modules/').at(-1), version, license, integrity, optional } = locked[folder]
  const sha512 = integrity?.startsWith('sha512-') && Buffer.from(integrity.slice(7), 'base64').toString('hex')
  return {
    ...identify(name, version, license),
    scope: optional && !isBundled ? 'optional' : 'required',
    hashes: sha512 ? [{ alg: 'SHA-512', content: sha512 }] : undefined,
    properties: [{ name: 'cdx:npm:package:bundled', value: `${isBundled}` }],
  }
}

/** It has no time or serial number, so that one source gives one package. */
function billOf(folder, bundled) {
  const own = folder.slice(root.length, -1)
  const installed = new Set(dependenciesOf(own))
  for (const each of installed) for (const dependency of dependenciesOf(each)) installed.add(dependency)
  const components = new Map([...installed, ...bundled].map((each) => [each, componentOf(each, !installed.has(each))]))
  const refsOf = (folders) => [...new Set(folders.flatMap((each) => components.get(each)?.purl ?? []))]
  const { name, version, license } = readManifest(folder)
  const component = identify(name, version, license)
  const unique = [...new Map([...components].map(([each, { purl }]) => [purl, each])).values()]
  return {
    bomFormat: 'CycloneDX',
    specVersion: '1.6',
    version: 1,
    metadata: { component },
    components: unique.map((each) => components.get(each)),
    dependencies: [
      { ref: component.purl, dependsOn: refsOf([...dependenciesOf(own), ...bundled]) },
      ...unique.map((each) => ({ ref: components.get(each).purl, dependsOn: refsOf(dependenciesOf(each)) })),
    ],
  }
}

/** @param inputs The files that were bundled into the package in `folder`. */
export function writeNotices(folder, inputs) {
  const bundled = bundledPackages(inputs)
  const notices = [...new Set(bundled.map(noticeOf))].join(`\n\n${'='.repeat(80)}\n`)
  writeFileSync(`${folder}dist/THIRD-PARTY-LICENSES.txt`, notices)
  writeFileSync(`${folder}dist/sbom.cdx.json`, `${JSON.stringify(billOf(folder, bundled), null, 2)}\n`)
}
