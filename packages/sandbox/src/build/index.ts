export { BuildError } from './build-error.js'
export { bundle, type Bundle } from './bundle.js'
export { locate, type Location } from './locate.js'
