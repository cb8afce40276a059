// An ESLint rule against import cycles. Imports of types count: they tie two files together for a reader just the same.
import { readFileSync, statSync } from 'node:fs'
import path from 'node:path'
import ts from 'typescript'
import { root } from './root.js'

const { config } = ts.readConfigFile(path.join(root, 'tsconfig.json'), ts.sys.readFile)
const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, root)
const isOurs = ({ fileName }) => /^(\.|@?psephos\b)/.test(fileName)

/** The project's files that this text imports, each with the offset of its specifier. */
function importsIn(file, text) {
  return ts
    .preProcessFile(text)
    .importedFiles.filter(isOurs)
    .flatMap(({ fileName, pos }) => {
      const target = ts.resolveModuleName(fileName, file, options, ts.sys).resolvedModule?.resolvedFileName
      return target ? [{ target: path.resolve(target), offset: pos }] : []
    })
}

const scanned = new Map()

/** An editor keeps the linter running, so a file is scanned again once it has changed or gone. */
function targetsOf(file) {
  const changedAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs
  if (changedAt === undefined) return []
  if (scanned.get(file)?.changedAt !== changedAt) {
    scanned.set(file, { changedAt, targets: importsIn(file, readFileSync(file, 'utf8')).map(({ target }) => target) })
  }
  return scanned.get(file).targets
}

/** The shortest chain of imports from one file to another. If there is none, every file on the way joins `deadEnds`. */
function chainBetween(start, goal, deadEnds) {
  const chains = new Map([[start, [start]]])
  for (const [file, chain] of chains) {
    if (file === goal) return chain
    for (const next of targetsOf(file)) {
      if (!chains.has(next) && !deadEnds.has(next)) chains.set(next, [...chain, next])
    }
  }
  for (const file of chains.keys()) deadEnds.add(file)
}

export const noImportCycle = {
  create: ({ filename, sourceCode, report }) => ({
    Program() {
      const deadEnds = new Set()
      for (const { target, offset } of importsIn(filename, sourceCode.text)) {
        const chain = chainBetween(target, filename, deadEnds)
        if (!chain) continue
        const names = [filename, ...chain].map((file) => path.relative(path.dirname(filename), file))
        report({ loc: sourceCode.getLocFromIndex(offset), message: `Import cycle: ${names.join(' → ')}.` })
      }
    },
  }),
}
