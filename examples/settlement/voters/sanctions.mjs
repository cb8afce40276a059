import { readFile } from 'node:fs/promises'
import { approve, defineVoter, reject } from 'psephos/contract'

const LIST = new URL('../sanctions.json', import.meta.url)

// A voter runs in its member's node, outside the sandbox, so it could as well ask a screening service.
export default defineVoter({
  name: 'sanctions',
  governs: ['settlement'],
  timeoutMs: 10_000,
  async check(tx, { signal }) {
    // If the list cannot be read, this throws, which is a vote against.
    const listed = JSON.parse(await readFile(LIST, { encoding: 'utf8', signal }))
    const match = listed.find((id) => [tx.caller.id, tx.args.to].includes(id.trim().toLowerCase()))
    return match ? reject('screening failed', { private: `${match} is listed` }) : approve()
  },
})
