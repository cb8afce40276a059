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
/** The protocol's folders, from the bottom up. Each imports only from those before it, and from the files beside them. */
const LAYERS =
  'execution wire storage state time shards admission voting recovery sealing snapshots health reads replica'.split(' ')
/** These stand beside the replica: no layer imports them, and they use only these layers. */
const BESIDE = {
  client: ['execution', 'wire', 'admission', 'recovery'],
  services: ['execution', 'wire', 'storage', 'state', 'sealing', 'reads'],
  jobs: ['execution', 'state', 'health', 'replica'],
  audit: ['execution', 'storage', 'state', 'voting', 'sealing'],
}
/** These run in a simulator or a sandbox, where the world is handed in. */
const PURE = ['protocol', 'contract']
const WORLD = ['Date', 'performance', 'crypto', 'process', 'fetch', 'console', 'Buffer', 'globalThis']
const TIMERS = ['setTimeout', 'setInterval', 'setImmediate']

const F_OR_T = ':matches(Identifier[name=/^[ft]$/], MemberExpression[computed=false][property.name=/^[ft]$/])'
const ARITHMETIC_ON_FAULTS = [
  `BinaryExpression[operator=/^[-+*\\u002f%]$/] > ${F_OR_T}`,
  `CallExpression[callee.object.name='Math'] > ${F_OR_T}`,
  `MemberExpression[computed=true] > ${F_OR_T}.property`,
].map((selector) => ({ selector, message: 'Take thresholds from the table in core/src/quorum/quorums.ts.' }))

const reachable = (name) => [name, ...(BUILDS_ON[name] ?? []).flatMap(reachable)]
const packageOf = (file) => path.relative(root, file).match(/^packages[\\/]([^\\/]+)/)?.[1]

const layerOf = (file) => path.relative(root, file).match(/^packages[\\/]protocol[\\/]src[\\/]([^\\/]+)[\\/]/)?.[1]

function layerObjection(own, other) {
  if (!own || !other || own === other) return
  if ((BESIDE[own] ?? LAYERS.slice(0, Math.max(0, LAYERS.indexOf(own)))).includes(other)) return
  return `${own} may not import ${other}: return a value, or emit an event.`
}

function objection(file, specifier) {
  const own = packageOf(file)
  if (specifier.startsWith('.')) {
    const target = path.resolve(path.dirname(file), specifier)
    const other = packageOf(target)
    if (other && other !== own) return `Import ${other} by its name, @psephos/${other}.`
    return layerObjection(layerOf(file), layerOf(target))
  }
  if (isBuiltin(specifier)) return PURE.includes(own) ? `${own} does no I/O: have the host hand it in.` : undefined
  if (specifier === '@psephos/protocol/rows' && !/[\\/]node[\\/]src[\\/]upgrade[\\/]/.test(file)) {
    return 'Only the upgrade knows keys and rows: use StoredLedger.'
  }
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
    rules: { 'psephos/no-import-cycle': 'error' },
  },
  {
    files: ['{packages/*/src,web-explorer/src,contracts}/**/*.{ts,tsx}'],
    // In the second, f and t are the variables of polynomials.
    ignores: ['packages/core/src/quorum/quorums.ts', 'packages/sandbox/src/engine/built-ins/math.ts'],
    rules: { 'no-restricted-syntax': ['error', ...ARITHMETIC_ON_FAULTS] },
  },
  {
    files: ['packages/protocol/src/**/*.ts'],
    rules: {
      'no-restricted-globals': ['error', ...WORLD, ...TIMERS],
      'no-restricted-properties': ['error', { object: 'Math', property: 'random' }],
    },
  },
]
