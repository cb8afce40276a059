export { BuildError } from './build/index.js'
export { createEngine, SANDBOX_LIMITS, WORK_LEFT_WAITING, type CallResult, type Host } from './engine/index.js'
export * from './runtime/index.js'
