/** What `Ledger` loads when it is first asked to govern. */
export { Contracts } from './contracts.js'
export { Members } from './members.js'
export { Proposals } from './proposals.js'
export { Users } from './users.js'
