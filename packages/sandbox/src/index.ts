export { BuildError, locate, rebuild, type Rebuild } from './build/index.js'
export { CONSOLE_METHODS } from './engine/built-ins/corrections.js'
export {
  createEngine,
  EngineOp,
  SANDBOX_LIMITS,
  WORK_LEFT_WAITING,
  type CallResult,
  type Host,
  type Location,
} from './engine/index.js'
export * from './runtime/index.js'
