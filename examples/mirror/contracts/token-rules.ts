export { default } from '../../token/token-rules.js'
