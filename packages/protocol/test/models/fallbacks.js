/** Prints the verdict on each case that it is given. It runs outside Jest, where it is several times faster. */
import { explore, locks, majority } from './explore.js'

const verdicts = JSON.parse(process.argv[2]).map(({ quorums, ...rest }) =>
  explore({ quorums, rule: quorums.hasLocks ? locks : majority, ...rest }),
)
console.log(JSON.stringify(verdicts))
