import { availableParallelism } from 'node:os'

export default {
  testMatch: ['**/*.test.ts'],
  // A *.ci.test.ts file takes minutes, so it runs only where CI is set, as it is by .ci/run.
  testPathIgnorePatterns: ['/node_modules/', '/dist/', ...(process.env.CI ? [] : ['\\.ci\\.test\\.ts$'])],
  modulePathIgnorePatterns: ['/dist/'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: {
    '\\.ts$': [
      '@swc/jest',
      { jsc: { target: 'es2023', experimental: { keepImportAttributes: true }, parser: { syntax: 'typescript' } } },
    ],
  },
  moduleNameMapper: {
    '^(psephos|@psephos/sdk)$': '<rootDir>/packages/sdk/src/index.ts',
    '^@psephos/sdk/(.*)$': ['<rootDir>/packages/sdk/src/$1.ts', '<rootDir>/packages/sdk/src/$1/index.ts'],
    '^psephos/policies$': '<rootDir>/contracts/policies/index.ts',
    '^psephos/(contract|testing)$': '<rootDir>/packages/$1/src/index.ts',
    '^(\\.{1,2}/.*)\\.js$': '$1',
  },
  testEnvironment: '<rootDir>/test/jest/environment.js',
  globalSetup: '<rootDir>/test/jest/run-folder.js',
  setupFilesAfterEnv: ['<rootDir>/test/jest/setup.js'],
  reporters: ['default', '<rootDir>/test/jest/skipped.js'],
  testSequencer: '<rootDir>/test/jest/sequencer.js',
  // A file that runs six replicas keeps about one core busy, and at times two.
  maxWorkers: Math.max(2, Math.floor(availableParallelism() / 2)),
  // Node never frees the modules of a finished file, so a worker that has grown is replaced.
  workerIdleMemoryLimit: '1GB',
  // It only ends a test that has already failed, so it allows for a very busy machine.
  testTimeout: 120_000,
}
