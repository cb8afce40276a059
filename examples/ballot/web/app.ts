/// <reference types="vite/client" />
import { browserSigner, connect, passkeySigner, type ConnectionState } from '@psephos/sdk'
import type contract from '../contracts/ballot.js'
import { signIn } from './enrol.js'
import { attempt, despite, find, onSubmit, OUTAGE } from './page.js'

const CHOICES = ['yes', 'no'] as const
const TIMEOUT_MS = 10_000
/** One touch lets this page read and call the ballot for an hour, and nothing else. */
const SESSION = { expiresIn: '1h', contracts: ['ballot'] }

function showConnection({ state, reachable, missing, needed }: ConnectionState): void {
  const count = `${reachable.length} of the ${reachable.length + missing.length} members answer, and ${needed} must`
  const notice = `${reachable.length > 0 ? `Only ${count}` : 'The network is out of reach'}. This page keeps trying.`
  find('#offline').textContent = state === 'offline' ? notice : ''
  find<HTMLFieldSetElement>('#ballot').disabled = state !== 'online'
  const status = find('[role=status]')
  if (state === 'offline' && status.textContent === 'Connecting…') status.textContent = 'Not connected'
}

async function run(): Promise<void> {
  // The genesis hash is built into the page. Every answer is checked against it, so no gateway is trusted.
  const { VITE_GENESIS_HASH: genesisHash, VITE_GATEWAYS: gateways } = import.meta.env
  const gateway = (gateways as string).split(',').map((url) => new URL(url, location.href).href)
  const hasPasskey = new URLSearchParams(location.search).has('passkey')
  const signer = await (hasPasskey ? passkeySigner({ name: 'Consortium ballot' }) : browserSigner())
  const ledger = await connect({
    genesisHash,
    gateway,
    signer,
    session: SESSION,
    timeoutMs: TIMEOUT_MS,
    keepTrying: true,
    onConnection: showConnection,
  })
  const user = await signIn(ledger, signer)
  find('[role=status]').textContent = `Signed in as ${user.id}`
  const ballot = ledger.contract<typeof contract>('ballot')

  function addCard(motion: string): HTMLElement {
    const card = find('article', document.importNode(find<HTMLTemplateElement>('template').content, true))
    card.id = motion
    onSubmit(find('form', card), async (pressed) => {
      await ballot.vote({ motion, choice: pressed as (typeof CHOICES)[number] })
      // The event comes only once the vote is sealed, and until then the buttons would be live.
      await despite(OUTAGE, showMotions)
    })
    find('#motions').prepend(card)
    return card
  }

  async function showMotions(after?: string): Promise<void> {
    const { rows, next } = await ballot.motions({ after })
    for (const { key, value } of rows) {
      const card = document.getElementById(key) ?? addCard(key)
      const own = value.votes.find(({ member }) => member === user.member)
      const isClosed = Date.now() >= value.closesAt
      find('h2', card).textContent = value.title
      find('.closing', card).textContent =
        `Voting ${isClosed ? 'closed' : 'closes'} ${new Date(value.closesAt).toLocaleString()}.`
      find('.tally', card).textContent = CHOICES.map((choice) => {
        const members = value.votes.filter((vote) => vote.choice === choice).map(({ member }) => member)
        return `${choice}: ${members.join(', ') || 'no one'}`
      }).join(' · ')
      find('.own', card).textContent = own ? `${own.by} voted ${own.choice} for your member.` : ''
      for (const button of card.querySelectorAll('button')) button.disabled = own !== undefined || isClosed
    }
    if (next !== undefined) await showMotions(next)
  }

  // One key for each draft: if no answer comes and the user presses again, there is still only one motion.
  const title = find<HTMLInputElement>('#propose input')
  let idempotencyKey = crypto.randomUUID()
  title.oninput = () => (idempotencyKey = crypto.randomUUID())
  onSubmit(find('#propose'), async () => {
    await ballot.propose({ title: title.value.trim(), days: 7 }, { idempotencyKey })
    title.value = ''
  })
  find('#ballot').hidden = false

  // The stream is opened before the first read, so that nothing falls between them.
  const events = ledger.events({ contract: 'ballot', from: 'now' })
  do await despite(OUTAGE, showMotions)
  while (!(await events.next()).done)
}

void attempt(run)
