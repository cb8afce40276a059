import { COUNTERFEIT } from '../world/keys.js'
import { Violation } from './violation.js'

/** No correct party may act on, store or pass on anything that holds a counterfeit signature. */
export function checkGenuine(who: string, deed: string, text: string): void {
  if (text.includes(COUNTERFEIT)) throw new Violation('forgery', `${who} ${deed} a forgery: ${text.slice(0, 300)}`)
}
