/** What many pages never use, and so download only when they first do. */
export { watchState } from './connection/state.js'
export { block } from './past/block.js'
export { proof, status } from './receipts/status.js'
