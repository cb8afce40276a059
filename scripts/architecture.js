// ESLint rules that keep imports pointing towards core and free of cycles, and the protocol free of I/O.
import { isBuiltin } from 'node:module'
import path from 'node:path'
import { noImportCycle } from './import-cycles.js'
import { root } from './root.js'

/** What each package may import, besides whatever those may. */
const BUILDS_ON = {
  core: [],
  protocol: ['core'],
  contract: ['core'],
  sandbox: ['contract', 'protocol'],
  transport: ['protocol'],
  sdk: ['transport', 'contract'],
  node: ['sdk', 'sandbox'],
  testing: ['node'],
  cli: ['node'],
}
/** These run in a simulator or a sandbox, where the world is handed in. */
const PURE = ['protocol', 'contract']
const WORLD = ['Date', 'performance', 'crypto', 'process', 'fetch', 'console', 'Buffer', 'globalThis']
const TIMERS = ['setTimeout', 'setInterval', 'setImmediate']

const reachable = (name) => [name, ...(BUILDS_ON[name] ?? []).flatMap(reachable)]
const packageOf = (file) => path.relative(root, file).match(/^packages[\\/]([^\\/]+)/)?.[1]

function objection(file, specifier) {
  const own = packageOf(file)
  if (specifier.startsWith('.')) {
    const other = packageOf(path.resolve(path.dirname(file), specifier))
    return other && other !== own ? `Import ${other} by its name, @psephos/${other}.` : undefined
  }
  if (isBuiltin(specifier)) return PURE.includes(own) ? `${own} does no I/O: have the host hand it in.` : undefined
  const other = specifier === 'psephos' ? 'sdk' : specifier.match(/^@?psephos\/([^/]+)/)?.[1]
  if (other && !reachable(own).includes(other)) return `Imports point towards core: ${own} may not import ${other}.`
}

const importDirection = {
  create: (context) => ({
    'ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration, TSImportType'({ source }) {
      const message = typeof source?.value === 'string' && objection(context.filename, source.value)
      if (message) context.report({ node: source, message })
    },
  }),
}

export const architecture = [
  { plugins: { psephos: { rules: { 'import-direction': importDirection, 'no-import-cycle': noImportCycle } } } },
  { files: ['packages/*/src/**/*.ts'], rules: { 'psephos/import-direction': 'error' } },
  {
    files: ['{packages/*/src,web-explorer/src,contracts}/**/*.{ts,tsx}'],
    ignores: ['packages/protocol/**'],
    rules: { 'psephos/no-import-cycle': 'error' },
  },
  {
    files: ['packages/protocol/src/**/*.ts'],
    rules: {
      'no-restricted-globals': ['error', ...WORLD, ...TIMERS],
      'no-restricted-properties': ['error', { object: 'Math', property: 'random' }],
    },
  },
]
