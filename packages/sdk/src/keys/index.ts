export { loadKey, loadPublicKey, saveKey, type KeyOptions } from './key-file.js'
export { generateKey } from './secret-key.js'
