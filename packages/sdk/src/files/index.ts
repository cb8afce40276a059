export * from './disk.js'
export * from './json.js'
export * from './profile-file.js'
