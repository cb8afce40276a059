/** The pieces from which every page is laid out. */
import type { UseQueryResult } from '@tanstack/react-query'
import { Fragment, useEffect, useState, type ReactNode } from 'react'
import { Link, useLocation } from 'wouter'
import { useHistoryState, useSearch } from 'wouter/use-browser-location'
import { Refusal } from '../node/ask.js'
import { Icon } from './icon.js'
import { sentence, Text, whole } from './text.js'

interface TitleProps {
  name: string
  /** What kind of thing the page is about, and where its kind is listed. */
  within?: [label: string, href: string]
  heading?: ReactNode
  badge?: ReactNode
  children?: ReactNode
}

export function Title({ name, within, heading = name, badge, children }: TitleProps) {
  useEffect(() => void (document.title = `${name} · Psephos`), [name])
  return (
    <div className="title">
      {within && (
        <Link className="within" href={within[1]}>
          {within[0]}
        </Link>
      )}
      <div className="headline">
        <h1>{heading}</h1>
        {badge}
      </div>
      {children && <div className="muted">{children}</div>}
    </div>
  )
}

export function Card({ title, aside, children }: { title?: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="card">
      {title && (
        <div className="card-head">
          <h2>{title}</h2>
          {aside && <div className="aside">{aside}</div>}
        </div>
      )}
      {children}
    </section>
  )
}

/** A fact with no value is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => value !== undefined && value !== null && value !== false)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  )
}

export function Banner({ tone, children }: { tone: 'waiting' | 'warn' | 'bad'; children: ReactNode }) {
  return (
    <p className={`banner ${tone}`}>
      <Icon name={tone === 'waiting' ? 'info' : 'warning'} />
      <span>{children}</span>
    </p>
  )
}

export function Empty({ children }: { children: ReactNode }) {
  return <p className="empty">{children}</p>
}

export function Missing({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className="missing">
      <Title name={title}>{children}</Title>
    </div>
  )
}

export function Problem({ error }: { error: Error }) {
  return (
    <p className="problem" role="alert">
      <Text>{sentence(error.message)}</Text>
    </p>
  )
}

/** An answer that was once had stays on the page while the node is away. */
export function Loaded<T>({ read, children }: { read: UseQueryResult<T>; children: (answer: T) => ReactNode }) {
  // A read forgets its error whenever it asks again, and the page would flicker.
  const [lastError, setLastError] = useState(read.error)
  if (read.error && read.error !== lastError) setLastError(read.error)
  if (read.data !== undefined && !(read.error instanceof Refusal)) return children(read.data)
  const error = read.error ?? (read.errorUpdateCount > 0 && lastError)
  if (error) return <Problem error={error} />
  return <div className="loading" role="status" aria-label="Loading" />
}

/** The router's own `useSearchParams` decodes twice, and so would turn the key `%2F` into `/`. */
const useParameters = (): URLSearchParams => new URLSearchParams(useSearch())

/** Cursors and filters live in the address, so that each page of a list has a URL. */
export function useParameter(name: string): string | undefined {
  return useParameters().get(name) ?? undefined
}

const BACKWARDS = { Older: 'Newer', Next: 'Previous', Later: 'Earlier' }

/** By a list's parameter, the cursors of the pages before this one. The first page has none. */
type Trails = Record<string, (string | undefined)[] | undefined>

interface PagerProps {
  next?: string
  /** Where the node can tell, for a page that was opened by its address. */
  previous?: string
  name?: string
  label?: keyof typeof BACKWARDS
}

/** The way back is kept in the browser's history, so it survives a reload and serves every kind of list. */
export function Pager({ next, previous, name = 'from', label = 'Older' }: PagerProps) {
  const [path] = useLocation()
  const params = useParameters()
  const trails = useHistoryState<Trails | null>()
  const cursor = params.get(name) ?? undefined
  const trail = cursor === undefined ? [] : trails?.[name]
  function link(text: string, to: string | undefined, behind: Trails[string]): ReactNode {
    const changed = new URLSearchParams(params)
    if (to === undefined) changed.delete(name)
    else changed.set(name, to)
    return (
      <Link className="button" href={`${path}?${changed}`} state={{ ...trails, [name]: behind }}>
        {text}
      </Link>
    )
  }
  if (next === undefined && cursor === undefined) return null
  const position = trail ? `Page ${whole(trail.length + 1)}` : 'A later page'
  return (
    <div className="pager">
      <span className="position">{next === undefined ? `${position}, the last` : position}</span>
      {cursor !== undefined && link('First page', undefined, [])}
      {cursor !== undefined &&
        (trail || previous !== undefined) &&
        link(BACKWARDS[label], trail ? trail.at(-1) : previous || undefined, trail?.slice(0, -1))}
      {next !== undefined && link(label, next, trail && [...trail, cursor])}
    </div>
  )
}

export function Tabs({ tabs, current }: { tabs: Record<string, string>; current: string }) {
  return (
    <div className="tabs">
      {Object.entries(tabs).map(([label, href]) => (
        <Link key={label} href={href} aria-current={label === current || undefined}>
          {label}
        </Link>
      ))}
    </div>
  )
}
