export { isRequest, withAgreedKeys } from './enrolment.js'
export { openRequest } from './request.js'
export { approveWith, deployWith } from './unattended.js'
export { USERS_PER_CALL } from './users.js'
