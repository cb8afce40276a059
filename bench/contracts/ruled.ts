import { accounts } from './accounts.js'

export default accounts('ruled')
