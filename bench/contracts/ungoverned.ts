import { accounts } from './accounts.js'

export default accounts('ungoverned')
