/// <reference types="vite/client" />
import { browserSigner, connect, PsephosError, requestEnrolment, type Ledger, type Signer } from '@psephos/sdk'
import type contract from '../contracts/ballot.js'

const CHOICES = ['yes', 'no'] as const
const POLL_MS = 500

const find = <E extends HTMLElement>(selector: string, within: ParentNode = document) =>
  within.querySelector<E>(selector)!

/** Shows why an action failed, if it does. */
async function attempt(action: () => Promise<unknown>): Promise<void> {
  find('[role=alert]').textContent = ''
  await action().catch((error: Error) => (find('[role=alert]').textContent = error.message))
}

/** Gives the user's id, once an officer has enrolled this browser's key. */
async function signIn(ledger: Ledger, signer: Signer): Promise<string> {
  const input = find<HTMLInputElement>('#enrol input')
  async function showCommand(): Promise<void> {
    const user = input.value
    find('#enrol code').textContent = ''
    const request = await requestEnrolment({ signer, user, genesisHash: ledger.genesisHash })
    const officer = `officer-${user.split('-').at(-1)}`
    find('#enrol code').textContent = `npx psephos user add ${user} ${request} --role delegate --as ${officer}`
  }
  input.addEventListener('change', () => attempt(showCommand))
  await showCommand()
  for (;;) {
    try {
      return (await ledger.whoami()).id
    } catch (error) {
      if (!(error instanceof PsephosError) || error.code !== 'UNAUTHORIZED') throw error
    }
    find('[role=status]').textContent = 'Waiting to be enrolled'
    find('#enrol').hidden = false
    await new Promise((resolve) => setTimeout(resolve, POLL_MS))
  }
}

async function run(): Promise<void> {
  // The genesis hash is built into the page. Every answer is checked against it, so no gateway is trusted.
  const { VITE_GENESIS_HASH: genesisHash, VITE_GATEWAYS: gateways } = import.meta.env
  const signer = await browserSigner()
  const ledger = await connect({ genesisHash, gateway: gateways.split(','), signer })
  find('[role=status]').textContent = `Signed in as ${await signIn(ledger, signer)}`
  find('#enrol').hidden = true
  const ballot = ledger.contract<typeof contract>('ballot')

  function addCard(motion: string): HTMLElement {
    const card = find('article', document.importNode(find<HTMLTemplateElement>('template').content, true))
    card.id = motion
    for (const choice of CHOICES) {
      find(`[value=${choice}]`, card).onclick = () => attempt(() => ballot.vote({ motion, choice }))
    }
    find('main').prepend(card)
    return card
  }

  async function showMotions(after?: string): Promise<void> {
    const { rows, next } = await ballot.motions({ after })
    for (const { key, value } of rows) {
      const card = document.getElementById(key) ?? addCard(key)
      find('h2', card).textContent = value.title
      find('time', card).textContent = new Date(value.closesAt).toLocaleString()
      find('.tally', card).textContent = CHOICES.map((choice) => {
        const members = value.votes.filter((vote) => vote.choice === choice).map(({ member }) => member)
        return `${choice}: ${members.join(', ') || 'no one'}`
      }).join(' · ')
    }
    if (next !== undefined) await showMotions(next)
  }

  const form = find<HTMLFormElement>('form')
  form.hidden = false
  form.onsubmit = (event) => {
    event.preventDefault()
    void attempt(async () => {
      await ballot.propose({ title: find<HTMLInputElement>('form input').value, days: 7 })
      form.reset()
    })
  }

  // The stream is opened before the first read, so that nothing falls between them.
  const events = ledger.events({ contract: 'ballot', from: 'now' })
  do await showMotions()
  while (!(await events.next()).done)
}

void attempt(run)
