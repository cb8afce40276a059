export { hasUnfinishedIndexes } from './built-in/backfill.js'
export { hasStepsLeft, isChecking, READY, UPGRADES, workAt } from './built-in/upgrade-work.js'
export { asArtifact, hashArtifact, type Artifact } from './code/artifact.js'
export { buildContract, bundleArtifact, loadArtifact, type Built } from './code/build.js'
export { RECORDS, type Catalog } from './code/catalog.js'
export { formatCall } from './console/format.js'
export { printedOnLoad, withoutRepeats, type ConsoleLine, type OnConsole } from './console/transcript.js'
export { planDryRun } from './dry-run.js'
export { createCatalog, createExecutor, type ContractExecutor, type ExecutorOptions } from './executor.js'
export { EXECUTION_VERSIONS, executionVersionOf, hasRetiredVersion } from './execution-version.js'
export {
  genesisState,
  type FoundingRelease,
  type GenesisMember,
  type GenesisOptions,
  type GenesisShard,
  type GenesisUser,
} from './genesis.js'
export { RUNTIME_LIMITS } from './limits.js'
export type { Log } from './policy/verdict.js'
export { MemoryState } from './state/memory.js'
