export { isRequest, openRequest, withAgreedKeys } from './enrolment.js'
export { approveWith, deployWith } from './unattended.js'
export { USERS_PER_CALL } from './users.js'
