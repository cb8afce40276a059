import { USER_PATTERN, type Hex } from '@psephos/core'
import { useMutation } from '@tanstack/react-query'
import type { FormEvent } from 'react'
import { Problem } from '../widgets/page.js'
import { Id } from '../widgets/text.js'

/** Makes or picks the passkey that this browser signs with, and shows the request that enrols it. */
export function PasskeySetUp({ network }: { network: Hex }) {
  const setUp = useMutation({
    networkMode: 'always',
    async mutationFn(fields: FormData) {
      const user = (fields.get('user') as string).trim().toLowerCase()
      const create = fields.get('action') === 'create'
      if ((create || user) && !USER_PATTERN.test(user)) throw new Error('give your user id, such as ann@acme')
      const { passkeySigner, requestEnrolment } = await import('@psephos/sdk/browser')
      const signer = await passkeySigner({ label: user, create, remembered: false })
      return { user, request: user && (await requestEnrolment({ signer, user, genesisHash: network })) }
    },
  })
  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault()
    setUp.mutate(new FormData(event.currentTarget, (event.nativeEvent as SubmitEvent).submitter))
  }
  const { user, request } = setUp.data ?? {}
  return (
    <details className="set-up">
      <summary>Set up a passkey</summary>
      <form onSubmit={submit}>
        <fieldset className="fields" disabled={setUp.isPending}>
          <label>
            Your user id
            <input name="user" placeholder="name@member" autoCapitalize="off" spellCheck={false} />
          </label>
          <div className="actions">
            <button name="action" value="create">
              Make one
            </button>
            <button name="action" value="pick">
              Pick one that I have
            </button>
          </div>
          <div role="status">
            {setUp.isSuccess && <p>This browser now signs with that passkey.</p>}
            {request && (
              <>
                <p>
                  To enrol it, give this to <code>psephos user add {user}</code>, or to{' '}
                  <code>psephos user rotate {user}</code> if you have a key already:
                </p>
                <Id full>{request}</Id>
              </>
            )}
          </div>
        </fieldset>
        {setUp.error && <Problem error={setUp.error} />}
      </form>
    </details>
  )
}
