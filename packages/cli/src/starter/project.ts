import manifest from '../../../../package.json' with { type: 'json' }
import readStarter from './files.prebuilt.js'

const TOOLS = ['@jest/globals', '@swc/core', '@swc/jest', '@types/node', 'jest', 'tsx', 'typescript'] as const

const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`

/** Every file of a new project, by path. `psephos` is the dependency on this package. */
export async function starterProject(name: string, psephos: string): Promise<Record<string, string>> {
  return {
    ...(await readStarter()),
    '.gitignore': 'node_modules/\n.psephos/\n*.key\n',
    'package.json': json({
      name,
      private: true,
      type: 'module',
      scripts: {
        dev: 'psephos dev contracts/token.ts contracts/token-rules.ts',
        client: 'tsx client.ts',
        test: manifest.scripts.jest,
        typecheck: 'tsc',
      },
      jest: {
        extensionsToTreatAsEsm: ['.ts'],
        transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
        moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
      },
      dependencies: { psephos },
      devDependencies: Object.fromEntries(TOOLS.map((tool) => [tool, manifest.devDependencies[tool]])),
    }),
    'tsconfig.json': json({
      compilerOptions: {
        target: 'es2023',
        module: 'nodenext',
        types: ['node'],
        strict: true,
        skipLibCheck: true,
        noEmit: true,
      },
    }),
  }
}
