export { loadKey, loadPublicKey, saveKey } from './key-file.js'
export type { KeyOptions } from './key-format.js'
export { generateKey } from './secret-key.js'
