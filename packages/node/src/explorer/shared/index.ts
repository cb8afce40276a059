/** What the explorer's pages and their node share. It runs in browsers too. */
export * from './api.js'
export * from './ballot.js'
export * from './keys.js'
export * from './prefixes.js'
