import { explain, PsephosError, type ErrorCode } from '@psephos/sdk'

const RETRY_MS = 500
export const OUTAGE: ErrorCode[] = ['UNAVAILABLE', 'RATE_LIMITED']

/** By the reason that the contract gives to `fail`, or by the error's code. `explain` has words for the rest. */
const SENTENCES = {
  BLANK_TITLE: 'Give the motion a title.',
  CLOSED: 'Voting on this motion has closed.',
  MEMBER_HAS_VOTED: 'A delegate of your member has already voted on this motion.',
  UNAUTHORIZED: 'You are not a delegate. Ask an officer of your member.',
}

export const find = <E extends HTMLElement>(selector: string, within: ParentNode = document) =>
  within.querySelector<E>(selector)!

/** Shows why an action failed, if it does. */
export async function attempt(action: () => Promise<unknown>, alert = find('body > [role=alert]')): Promise<void> {
  alert.textContent = ''
  await action().catch((error: unknown) => (alert.textContent = explain(error, SENTENCES)))
}

/** Runs one submission of a form at a time, so that a double click acts once. `action` gets the pressed button's value. */
export function onSubmit(form: HTMLFormElement, action: (pressed: string) => Promise<unknown>): void {
  const controls = find<HTMLFieldSetElement>('fieldset', form)
  form.onsubmit = async (event) => {
    event.preventDefault()
    controls.disabled = true
    await attempt(() => action((event.submitter as HTMLButtonElement).value), find('[role=alert]', form))
    controls.disabled = false
  }
}

/** Repeats a read for as long as it fails with one of these codes. */
export async function despite<T>(codes: ErrorCode[], read: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await read()
    } catch (error) {
      if (!(error instanceof PsephosError) || !codes.includes(error.code)) throw error
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS))
  }
}
