import { readdirSync, readFileSync } from 'node:fs'
import { readManifest, root } from '../root.js'

const INTERPRETER = 'node_modules/@jitl/quickjs-wasmfile-release-sync/'

/** The licence texts of the packages that the given files, bundled into ours, come from. */
export function collectLicences(inputs) {
  const folders = new Set(inputs.map((file) => file.match(/^(.*\/)?node_modules\/(@[^/]+\/)?[^/]+\//)?.[0]))
  if (inputs.some((file) => file.startsWith('packages/sandbox/'))) folders.add(INTERPRETER)
  const sections = [...folders].filter(Boolean).map((folder) => {
    const { name, version, license } = readManifest(root + folder)
    const files = readdirSync(root + folder).filter((file) => /^(licen[cs]e|notice)/i.test(file))
    return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(root + folder + file, 'utf8'))]
  })
  return sections
    .map((parts) => parts.join('\n\n'))
    .sort()
    .join(`\n\n${'='.repeat(80)}\n`)
}
