import { useState } from 'react'
import { Link } from 'wouter'
import { to } from '../node/links.js'
import { useReader } from '../node/reader.js'
import { Icon } from './icon.js'

/** Characters that draw nothing, or turn the text around them. Joiners stay, as scripts and emoji need them. */
const HIDDEN = /((?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029])/u
const SHOWN_LENGTH = 2000

export function whole(value: number): string {
  return value.toLocaleString('en')
}

export function counted(count: number, noun: string): string {
  return `${whole(count)} ${noun}${count === 1 ? '' : 's'}`
}

export function sentence(text: string): string {
  // An id or a file's name keeps its case.
  return text.replace(/^[a-z](?![\w+-]*[@.]\w)/, (first) => first.toUpperCase()) + (text.endsWith('.') ? '' : '.')
}

/** A table's column makes room for a word, unless the word is too long for a phone. */
function wrapping(text: string): string {
  return /\S{25}/.test(text) ? 'long' : ''
}

/** Someone else's text. Nothing in it can hide, or reorder what stands beside it. */
export function Text({ children: text, limit = SHOWN_LENGTH }: { children: string; limit?: number }) {
  const [isWhole, setWhole] = useState(false)
  const isCut = !isWhole && text.length > limit
  const pieces = (isCut ? text.slice(0, limit).replace(/\p{Cs}$/u, '') : text).split(HIDDEN)
  return (
    <>
      <bdi className={`text ${wrapping(text)}`}>
        {pieces.map((piece, at) =>
          at % 2 === 0 ? (
            piece
          ) : (
            <span key={at} className="unprintable" data-exact={piece}>
              U+{piece.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}
            </span>
          ),
        )}
      </bdi>
      {isCut && (
        <button className="more" onClick={(event) => (event.preventDefault(), setWhole(true))}>
          show all {whole(text.length)} characters
        </button>
      )}
    </>
  )
}

/** @param text Called at the press, as it may be long. */
export function Copy({ text, label = 'Copy' }: { text: () => string; label?: string }) {
  const [isCopied, setCopied] = useState(false)
  // Browsers offer the clipboard only over HTTPS and on loopback.
  if (!isSecureContext) return null
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text())
    setCopied(true)
    setTimeout(() => setCopied(false), 1500)
  }
  return (
    <button className="quiet copy" title={label} aria-label={isCopied ? 'Copied' : label} onClick={() => void copy()}>
      <Icon name={isCopied ? 'check' : 'copy'} />
    </button>
  )
}

/** A hash or a key, shortened unless `full`. */
export function Id({ children: id, href, full }: { children: string; href?: string; full?: boolean }) {
  const shown = full ? <code>{id}</code> : <code title={id} data-exact={id}>{`${id.slice(0, 8)}…${id.slice(-4)}`}</code>
  return (
    <span className={full ? 'id full' : 'id'}>
      {href ? <Link href={href}>{shown}</Link> : shown}
      <Copy text={() => id} />
    </span>
  )
}

export function UserLink({ id }: { id: string | undefined }) {
  return id === undefined ? (
    <span className="muted">not known</span>
  ) : (
    <Link href={to.user(id)} className={wrapping(id) || 'nowrap'}>
      {id}
    </Link>
  )
}

export function MemberLink({ name }: { name: string }) {
  return (
    <Link href={to.member(name)} className={wrapping(name) || 'nowrap'}>
      {name}
    </Link>
  )
}

export function BlockLink({ height }: { height: number | undefined }) {
  const { seesAll } = useReader()
  if (height === undefined) return <span className="muted">–</span>
  if (height > 0 && !seesAll) return whole(height)
  return <Link href={to.block(height)}>{height === 0 ? 'genesis' : whole(height)}</Link>
}

export function Tags({ names, none = '–' }: { names: readonly string[]; none?: string }) {
  if (names.length === 0) return <span className="muted">{none}</span>
  return (
    <span className="tags">
      {names.map((name) => (
        <span key={name} className={`tag ${wrapping(name)}`}>
          {name}
        </span>
      ))}
    </span>
  )
}
