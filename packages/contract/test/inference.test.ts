/** Jest strips types, so inference.ts is given to the compiler here, with the options that the source is held to. */
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from '@jest/globals'
import ts from 'typescript'

const root = fileURLToPath(new URL('../../..', import.meta.url))
const INFERENCE = path.join(root, 'packages/contract/test/inference.ts')
const { config } = ts.readConfigFile(path.join(root, 'tsconfig.json'), ts.sys.readFile)
const options = { ...ts.convertCompilerOptionsFromJson(config.compilerOptions, root).options, pathsBasePath: root }
const parsed = new Map()

/** The errors in inference.ts, if one file of the package's source were edited as given. */
function errorsWith({ file = '', from = '', to = '' } = {}) {
  const host = ts.createCompilerHost(options)
  host.getSourceFile = (name, version) => {
    const text = host.readFile(name)
    if (name === path.join(root, 'packages/contract/src', file)) {
      expect(text).toContain(from)
      return ts.createSourceFile(name, text.replace(from, to), version)
    }
    if (!parsed.has(name)) parsed.set(name, ts.createSourceFile(name, text, version))
    return parsed.get(name)
  }
  const program = ts.createProgram([INFERENCE], options, host)
  const source = program.getSourceFile(INFERENCE)
  const errors = [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)]
  return errors.map((error) => ts.formatDiagnostic(error, host)).join('')
}

test('contracts and policies infer the types that inference.ts expects', () => expect(errorsWith()).toBe(''))

test.each([
  [
    'a result of the wrong type',
    { file: 'context.ts', from: 'infer Result ? Result : never', to: 'infer Result ? any : never' },
    "Type 'false' does not satisfy the constraint 'true'",
  ],
  [
    'a query that may write',
    { file: 'context.ts', from: 'state: Readers<S>', to: 'state: Writers<S>' },
    "Unused '@ts-expect-error' directive",
  ],
])('they catch %s', (_, edit, error) => expect(errorsWith(edit)).toContain(error))
