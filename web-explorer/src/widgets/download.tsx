import { Icon } from './icon.js'

export function DownloadText({
  name,
  type,
  text,
  children,
}: {
  name: string
  type: string
  text(): string
  children: string
}) {
  function save(): void {
    const href = URL.createObjectURL(new Blob([text()], { type }))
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

/** `json` may be a function that gives it. */
export function Download({ json, ...button }: { name: string; json: unknown; children: string }) {
  const text = (): string => `${JSON.stringify(typeof json === 'function' ? json() : json, null, 2)}\n`
  return <DownloadText {...button} type="application/json" text={text} />
}
