/** What reads sealed blocks. Many pages never do, and so download it only when they first do. */
export { block } from './block.js'
export { feed } from './feed.js'
export { heightNow } from './head.js'
export { rowChanges } from './row-changes.js'
