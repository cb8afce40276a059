export { createEngine } from './engine.js'
export { createFuel } from './fuel.js'
export { SANDBOX_LIMITS } from './limits.js'
export * from './types.js'
