import type { Signer } from '@psephos/core'
import { useMutation } from '@tanstack/react-query'
import type { FormEvent, ReactNode } from 'react'
import { Problem } from '../widgets/page.js'

const KEY_FILE_BYTES = 64 * 1024

interface Props {
  /** Further fields, and the buttons. The one pressed gives `action` in the form's data. */
  children: ReactNode
  onKey(key: Signer, fields: FormData): Promise<void>
}

function clear(form: HTMLFormElement, name: string): void {
  const input = form.elements.namedItem(name) as HTMLInputElement
  input.value = ''
}

/** Reads a key file for one act. The key is neither stored nor sent, nor left in the form for whoever comes next. */
export function KeyForm({ children, onKey }: Props) {
  const act = useMutation({
    gcTime: 0,
    networkMode: 'always',
    async mutationFn({ form, fields }: { form: HTMLFormElement; fields: FormData }) {
      const file = fields.get('key') as File
      const passphrase = (fields.get('passphrase') as string) || undefined
      for (const name of ['key', 'passphrase']) {
        fields.delete(name)
        clear(form, name)
      }
      if (file.size > KEY_FILE_BYTES) throw new Error(`${file.name} is too large to be a key file`)
      const { explain, parseKey } = await import('@psephos/sdk/browser')
      try {
        await onKey(await parseKey(await file.text(), { passphrase }), fields)
      } catch (error) {
        throw new Error(explain(error), { cause: error })
      }
    },
  })
  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault()
    const form = event.currentTarget
    act.mutate({ form, fields: new FormData(form, (event.nativeEvent as SubmitEvent).submitter) })
  }
  return (
    <form onSubmit={submit}>
      <fieldset className="fields" disabled={act.isPending}>
        <label>
          Key file
          <input type="file" name="key" required />
        </label>
        <label>
          Passphrase, if it has one
          <input type="password" name="passphrase" autoComplete="off" />
        </label>
        {children}
      </fieldset>
      {act.error && <Problem error={act.error} />}
    </form>
  )
}
