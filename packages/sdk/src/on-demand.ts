/** What many pages never use, and so download only when they first do. */
export { simulate } from './calls/simulate.js'
export { watchState } from './connection/state.js'
export { followProposal } from './receipts/parked.js'
export { proof, status } from './receipts/status.js'
