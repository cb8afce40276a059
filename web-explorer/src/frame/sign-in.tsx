import { keyOf, toText, type Hex, type Signer } from '@psephos/core'
import { signInText } from '@psephos/node/explorer-api'
import { ask, setSession } from '../node/ask.js'
import { KeyForm } from '../trust/key-form.js'
import { Card, Title } from '../widgets/page.js'

export function SignIn({ network }: { network: Hex }) {
  async function signIn(key: Signer): Promise<void> {
    const { signStatement } = await import('@psephos/sdk/governance/enrolment')
    const challenge = await ask('challenge')
    const signature = toText(await signStatement(key, signInText(network, challenge.text)), 'base64url')
    const answer = await ask('sign-in', { key: keyOf(key), challenge: challenge.text, signature })
    if ('problem' in answer) throw new Error(answer.problem)
    setSession(answer.token)
  }
  return (
    <>
      <Title name="Sign in">Any user of this ledger may sign in, and sees what their roles allow.</Title>
      <Card>
        <KeyForm network={network} onKey={signIn}>
          <div className="actions">
            <button className="primary">Sign in</button>
          </div>
        </KeyForm>
      </Card>
      <p className="note">
        Your key signs a challenge in this browser, and is neither sent nor stored. Use it only on your own
        organisation’s node.
      </p>
      <p className="note">
        Network <code>{network}</code>
      </p>
    </>
  )
}
