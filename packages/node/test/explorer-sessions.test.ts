import { afterEach, expect, jest, test } from '@jest/globals'
import { EXPLORER_LIMITS } from '../src/explorer/limits.js'
import { Sessions } from '../src/explorer/sessions.js'

const everyoneAudits = { principalOf: (id) => ({ id, roles: ['auditor'] }), versionOfPrincipal: () => '' }
afterEach(() => jest.restoreAllMocks())

test("one session too many ends that key's oldest, and nobody else's", () => {
  const sessions = new Sessions(everyoneAudits)
  const other = sessions.begin('ann')
  const tokens = Array.from({ length: EXPLORER_LIMITS.sessionsPerKey }, () => sessions.begin('eve'))
  expect(tokens.filter((token) => !sessions.readerOf(token))).toEqual([])
  sessions.begin('eve')
  expect([other, ...tokens].filter((token) => !sessions.readerOf(token))).toEqual([tokens[0]])
})

test('a session that has expired stays ended when the clock is put back', () => {
  const sessions = new Sessions(everyoneAudits)
  const token = sessions.begin('ann')
  const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + EXPLORER_LIMITS.sessionMs)
  expect(sessions.readerOf(token)).toBeUndefined()
  clock.mockRestore()
  expect(sessions.readerOf(token)).toBeUndefined()
})
