// Keys and the encoding of rows, for the upgrade from an older format and for tests. The linter lets nothing else in.
export * from './storage/block-rows.js'
export * from './storage/checksums.js'
export * from './storage/history.js'
export * from './storage/identity.js'
export * from './storage/layout.js'
export * from './storage/scrub.js'
export * from './storage/storage.js'
