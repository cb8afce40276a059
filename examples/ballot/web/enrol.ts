import { PsephosError, requestEnrolment, type Ledger, type Signer } from '@psephos/sdk'
import { attempt, despite, find, OUTAGE } from './page.js'

/** The command that enrols this key under the id that was typed, or what is wrong with that id. */
async function commandFor(user: string, ledger: Ledger, signer: Signer): Promise<{ command?: string; hint: string }> {
  const members = ledger.committee.members.map(({ name }) => name)
  const member = /^[a-z0-9][a-z0-9._+-]{0,63}@(.+)$/.exec(user)?.[1] ?? ''
  if (!members.includes(member)) return { hint: `Type your name, an @, and one of: ${members.join(', ')}.` }
  const request = await requestEnrolment({ signer, user, genesisHash: ledger.genesisHash })
  // `--as` names a key of `psephos dev`. On another network the officer gives `--key` and a file.
  const command = `npx psephos user add ${user} ${request} --role delegate --as ${member.replace('member', 'officer')}`
  return { command, hint: `An officer of ${member} enrols your key with:` }
}

/** Gives who the user is, once an officer has enrolled this browser's key. */
export async function signIn(ledger: Ledger, signer: Signer): ReturnType<Ledger['whoami']> {
  const input = find<HTMLInputElement>('#enrol input')
  async function showCommand(): Promise<void> {
    const typed = input.value
    const { command = '', hint } = await commandFor(typed.trim().toLowerCase(), ledger, signer)
    if (input.value !== typed) return
    find('#hint').textContent = hint
    find('#enrol code').textContent = command
  }
  const isPasskey = signer.algorithm === 'passkey'
  // A request takes a touch, so a passkey is asked only once the id is typed.
  input.addEventListener(isPasskey ? 'change' : 'input', () => attempt(showCommand))
  const link = find<HTMLAnchorElement>('#enrol a')
  link.hidden = isPasskey
  // A passkey belongs to a host's name, and never to an address.
  if (link.hostname === '127.0.0.1') link.hostname = 'localhost'
  await showCommand()
  const user = await despite([...OUTAGE, 'UNAUTHORIZED'], () =>
    ledger.whoami().catch((error: unknown) => {
      if (error instanceof PsephosError && error.code === 'UNAUTHORIZED') {
        find('[role=status]').textContent = 'Waiting to be enrolled'
        find('#enrol').hidden = false
      }
      throw error
    }),
  )
  find('#enrol').hidden = true
  return user
}
