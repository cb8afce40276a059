import { Icon } from './icon.js'

export function Download({ name, json, children }: { name: string; json: unknown; children: string }) {
  function save(): void {
    const href = URL.createObjectURL(new Blob([`${JSON.stringify(json, null, 2)}\n`], { type: 'application/json' }))
    Object.assign(document.createElement('a'), { href, download: name }).click()
    setTimeout(() => URL.revokeObjectURL(href), 10_000)
  }
  return (
    <button onClick={save}>
      <Icon name="download" />
      {children}
    </button>
  )
}
