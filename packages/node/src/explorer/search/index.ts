import type { Activity } from '../activity.js'
import { EXPLORER_LIMITS } from '../limits.js'
import { contractsPage } from '../pages/contracts.js'
import type { Match } from '../shared/api.js'
import type { Source } from '../source.js'
import { byDigest } from './digests.js'
import { byHash } from './hashes.js'
import { byKey } from './keys.js'
import { byHeight, byName } from './names.js'

/**
 * All that typed text may stand for. Whatever a page shows as a link is found by the text that it shows.
 * @param isShown Applied before the list is cut, so that what is hidden leaves no trace in it.
 */
export async function search(
  source: Source,
  activity: Activity,
  typed: string,
  isShown: (match: Match) => boolean = () => true,
): Promise<Match[]> {
  const text = typed.trim()
  const word = text.toLowerCase().toWellFormed()
  if (word === '') return []
  const contracts = await contractsPage(source)
  const [hashes, names, keys] = await Promise.all([
    byHash(source, activity, word),
    byName(source, contracts, word),
    byKey(source, contracts, text),
  ])
  const others = [...byHeight(source, word), ...keys, ...hashes]
  if (!others.some(isShown)) others.push(...(await byDigest(source, text)))
  // `token` is that contract, though another is named `token-rules`.
  const alike = names.exact.some(isShown) ? [] : names.alike
  const distinct = new Map([...names.exact, ...others, ...alike].map((match) => [JSON.stringify(match), match]))
  return [...distinct.values()].filter(isShown).slice(0, EXPLORER_LIMITS.matches)
}
