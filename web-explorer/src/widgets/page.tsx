/** The pieces from which every page is laid out. */
import type { UseQueryResult } from '@tanstack/react-query'
import { Fragment, useEffect, type ReactNode } from 'react'
import { Link, useLocation } from 'wouter'
import { useSearch } from 'wouter/use-browser-location'
import { Icon } from './icon.js'
import { sentence, Text } from './text.js'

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
  if (read.data !== undefined) return children(read.data)
  if (read.error) return <Problem error={read.error} />
  return <div className="loading" role="status" aria-label="Loading" />
}

/** The router's own `useSearchParams` decodes twice, and so would turn the key `%2F` into `/`. */
const useParameters = (): URLSearchParams => new URLSearchParams(useSearch())

/** Cursors and filters live in the address, so that each page of a list has a URL. */
export function useParameter(name: string): string | undefined {
  return useParameters().get(name) ?? undefined
}

export function Pager({ next, name = 'from', label = 'Older' }: { next?: string; name?: string; label?: string }) {
  const [path] = useLocation()
  const params = useParameters()
  function at(cursor: string | undefined): string {
    const changed = new URLSearchParams(params)
    if (cursor === undefined) changed.delete(name)
    else changed.set(name, cursor)
    return `${path}?${changed}`
  }
  if (next === undefined && !params.has(name)) return null
  return (
    <div className="pager">
      {params.has(name) && (
        <Link className="button" href={at(undefined)}>
          First page
        </Link>
      )}
      {next !== undefined && (
        <Link className="button" href={at(next)}>
          {label}
        </Link>
      )}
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
