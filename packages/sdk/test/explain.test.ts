import { expect, test } from '@jest/globals'
import { explain, PsephosError } from '@psephos/sdk'

const failed = (reason, message) => new PsephosError('CONTRACT_FAILED', message, { reason })

test.each([
  [failed('CLOSED', 'ballot: CLOSED (ballot.ts:40)'), 'Voting is over.'],
  [failed('OUT_OF_STOCK', 'shop: OUT_OF_STOCK (contracts/shop.ts:15)'), 'This was refused: out of stock.'],
  [failed('constructor', 'shop: constructor'), 'This was refused: constructor.'],
  [failed('ENDED', 'ENDED: _proposals: the proposal has ended (proposals.ts:39)'), 'The proposal has ended.'],
  [
    failed('NO', 'NO: _proposals: bob@acme has no vote, which needs: officer'),
    'bob@acme has no vote, which needs: officer.',
  ],
  [new PsephosError('UNAVAILABLE', 'too few (http://a: down)'), 'The network is out of reach. Nothing was changed.'],
  [new PsephosError('OUTCOME_UNKNOWN', 'no decision'), expect.stringContaining('may or may not')],
  [new PsephosError('UNAUTHORIZED', 'not enrolled'), 'Ask an officer.'],
  [new Error('no storage'), 'No storage.'],
])('%s', (error, sentence) => {
  expect(explain(error, { CLOSED: 'Voting is over.', UNAUTHORIZED: 'Ask an officer.' })).toEqual(sentence)
})
