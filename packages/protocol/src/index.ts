export * from './execution/executor.js'
export * from './host.js'
