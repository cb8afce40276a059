export { BuildError } from './build/index.js'
export { SANDBOX_LIMITS } from './engine/index.js'
export * from './runtime/index.js'
