export { default } from '../../token/token.js'
