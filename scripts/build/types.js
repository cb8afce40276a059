// Each package's declarations are rolled into files that name no other package, since none is installed with it.
import { execFileSync } from 'node:child_process'
import { rmSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { rollup } from 'rollup'
import { dts } from 'rollup-plugin-dts'
import ts from 'typescript'
import { root } from '../root.js'
import { PACKAGES } from './packages.js'

const emitted = `${root}dist/.declarations/`
const declarationOf = (source) => emitted + source.replace(/\.ts$/, '.d.ts')
const config = ts.readConfigFile(`${root}tsconfig.json`, ts.sys.readFile).config
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, root)

/** Sends imports between our packages to the emitted declarations, not back to the sources. */
const ownPackages = {
  name: 'own-packages',
  resolveId(specifier, importer) {
    if (!/^(@?psephos|#)/.test(specifier)) return undefined
    const source = importer.replace(emitted, root)
    const file = ts.resolveModuleName(specifier, source, options, ts.sys).resolvedModule.resolvedFileName
    return declarationOf(file.slice(root.length))
  },
}

export async function buildTypes() {
  // `npm run typecheck` does the checking.
  const flags = ['--noCheck', '--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--rootDir', '.']
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...flags, '--outDir', emitted], {
    cwd: root,
    stdio: ['ignore', 2, 2],
  })
  for (const { folder, node, browser } of PACKAGES) {
    const entries = Object.entries({ ...node, ...browser })
    const bundle = await rollup({
      input: Object.fromEntries(entries.map(([name, source]) => [name, declarationOf(source)])),
      external: (specifier) => isBuiltin(specifier),
      treeshake: { moduleSideEffects: false },
      plugins: [ownPackages, dts({ respectExternal: true })],
      onwarn(warning) {
        if (warning.code === 'UNRESOLVED_IMPORT') throw new Error(warning.message)
      },
    })
    await bundle.write({ dir: `${folder}dist/types`, entryFileNames: '[name].d.ts', chunkFileNames: '[hash].d.ts' })
  }
  rmSync(emitted, { recursive: true })
}
