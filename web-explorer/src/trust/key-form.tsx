import type { Hex, Signer } from '@psephos/core'
import { useMutation } from '@tanstack/react-query'
import { useState, type FormEvent, type ReactNode } from 'react'
import { Problem } from '../widgets/page.js'
import { PasskeySetUp } from './passkey-set-up.js'

const KEY_FILE_BYTES = 64 * 1024
const USES_PASSKEY = 'psephos.uses-passkey'

interface Props {
  network: Hex
  /** Further fields, and the buttons. The one pressed gives `action` in the form's data. */
  children: ReactNode
  onKey(key: Signer, fields: FormData): Promise<void>
}

function clear(form: HTMLFormElement, name: string): void {
  const input = form.elements.namedItem(name) as HTMLInputElement
  input.value = ''
}

/** The key is neither stored nor sent, nor left in the form for whoever comes next. */
async function readKeyFile(form: HTMLFormElement, fields: FormData): Promise<Signer> {
  const file = fields.get('key') as File
  const passphrase = (fields.get('passphrase') as string) || undefined
  for (const name of ['key', 'passphrase']) {
    fields.delete(name)
    clear(form, name)
  }
  if (file.size > KEY_FILE_BYTES) throw new Error(`${file.name} is too large to be a key file`)
  const { parseKey } = await import('@psephos/sdk/browser')
  return parseKey(await file.text(), { passphrase })
}

async function findPasskey(): Promise<Signer> {
  return (await import('@psephos/sdk/browser')).passkeySigner({ create: false })
}

/** Gets a signer for one act: a passkey, or a key file. */
export function KeyForm({ network, children, onKey }: Props) {
  const [usesPasskey, setUsesPasskey] = useState(localStorage.getItem(USES_PASSKEY) === 'true')
  function choose(isChosen: boolean): void {
    localStorage.setItem(USES_PASSKEY, `${isChosen}`)
    setUsesPasskey(isChosen)
  }
  const act = useMutation({
    gcTime: 0,
    networkMode: 'always',
    async mutationFn({ form, fields }: { form: HTMLFormElement; fields: FormData }) {
      try {
        await onKey(await (usesPasskey ? findPasskey() : readKeyFile(form, fields)), fields)
      } catch (error) {
        throw new Error((await import('@psephos/sdk/browser')).explain(error), { cause: error })
      }
    },
  })
  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault()
    const form = event.currentTarget
    act.mutate({ form, fields: new FormData(form, (event.nativeEvent as SubmitEvent).submitter) })
  }
  return (
    <>
      <form onSubmit={submit}>
        <fieldset className="fields" disabled={act.isPending}>
          <label className="choice">
            <input type="checkbox" checked={usesPasskey} onChange={({ target }) => choose(target.checked)} />
            Use a passkey
          </label>
          {!usesPasskey && (
            <>
              <label>
                Key file
                <input type="file" name="key" required />
              </label>
              <label>
                Passphrase, if it has one
                <input type="password" name="passphrase" autoComplete="off" />
              </label>
            </>
          )}
          {children}
        </fieldset>
        {act.error && <Problem error={act.error} />}
      </form>
      {usesPasskey && <PasskeySetUp network={network} />}
    </>
  )
}
