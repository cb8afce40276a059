export { BuildError } from './build-error.js'
export { bundle, type Bundle } from './bundle.js'
export { locate } from './locate.js'
export { rebuild, type Rebuild } from './rebuild.js'
