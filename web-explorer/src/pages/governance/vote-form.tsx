import type { Signer } from '@psephos/core'
import { NODE_URL } from '../../node/address.js'
import { answers } from '../../node/ask.js'
import { KeyForm } from '../../trust/key-form.js'
import { useNetwork } from '../../trust/network.js'
import { Card } from '../../widgets/page.js'

const TIMEOUT_MS = 15_000
/** It includes the wait for a touch. */
const PASSKEY_TIMEOUT_MS = 60_000

/** A vote is an ordinary transaction, signed here and relayed by this node's gateway. */
export function VoteForm({ id }: { id: string }) {
  const { pinned, genesisHash } = useNetwork()
  async function vote(signer: Signer, fields: FormData): Promise<void> {
    const { connect } = await import('@psephos/sdk/browser')
    const ledger = await connect({
      gateway: NODE_URL,
      genesisHash: pinned ?? genesisHash,
      signer,
      timeoutMs: signer.algorithm === 'passkey' ? PASSKEY_TIMEOUT_MS : TIMEOUT_MS,
    })
    try {
      if (fields.get('action') === 'approve') await ledger.proposals.approve(id)
      else await ledger.proposals.reject(id, (fields.get('reason') as string) || undefined)
    } finally {
      await ledger.close()
    }
    await answers.refetchQueries({ queryKey: ['_proposals'] })
  }
  return (
    <Card title="Your vote">
      <KeyForm network={pinned ?? genesisHash} onKey={vote}>
        <label>
          Reason, if you reject it
          <input name="reason" maxLength={1000} autoComplete="off" />
        </label>
        <div className="actions">
          {/* Enter presses a form's first button. This one is disabled, so a vote is always a deliberate press. */}
          <button disabled hidden />
          <button className="primary" name="action" value="approve">
            Approve
          </button>
          <button className="danger" name="action" value="reject">
            Reject
          </button>
        </div>
      </KeyForm>
      <p className="note">Your key signs in this browser, and is neither sent nor stored.</p>
    </Card>
  )
}
