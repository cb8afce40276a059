import { useEffect, useRef, type FormEvent } from 'react'
import { Link, useLocation } from 'wouter'
import { useRead, setSession } from '../node/ask.js'
import { useReader } from '../node/reader.js'
import { useShards } from '../node/shards.js'
import { useStored } from '../node/stored.js'
import { useNetwork } from '../trust/network.js'
import { Icon } from '../widgets/icon.js'
import { Id, Text, whole } from '../widgets/text.js'
import { ShardSwitch } from './shard-switch.js'

const THEME = 'psephos.theme'

/** Each with the first steps of the paths that belong to it. */
const SECTIONS = {
  Overview: [''],
  Inbox: ['inbox'],
  Transactions: ['transactions', 'tx'],
  Blocks: ['blocks'],
  Contracts: ['contracts', 'code'],
  Jobs: ['jobs'],
  State: ['state'],
  SQL: ['sql'],
  Members: ['members', 'users'],
  Governance: ['governance'],
  Shards: ['shards'],
  Verify: ['verify'],
}

const FOR_OVERSEERS = ['Overview', 'Blocks']

/** For a user who is no overseer, the inbox is the first page. */
function sectionsFor(seesAll: boolean): [name: string, steps: string[]][] {
  if (seesAll) return Object.entries(SECTIONS)
  return Object.entries({ ...SECTIONS, Inbox: ['', 'inbox'] }).filter(([name]) => !FOR_OVERSEERS.includes(name))
}

export function Brand() {
  return (
    <span className="brand">
      <Icon name="pebbles" />
      Psephos
    </span>
  )
}

function SearchBox() {
  const [, navigate] = useLocation()
  const box = useRef<HTMLInputElement>(null)
  useEffect(() => {
    function focus(event: KeyboardEvent): void {
      const isTyping = (event.target as Element).matches('input, textarea, select')
      if (event.key !== '/' || isTyping || event.ctrlKey || event.metaKey) return
      event.preventDefault()
      box.current!.focus()
    }
    addEventListener('keydown', focus)
    return () => removeEventListener('keydown', focus)
  }, [])
  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault()
    const q = box.current!.value.trim()
    if (q === '') return
    navigate(`/search?${new URLSearchParams({ q })}`)
    event.currentTarget.reset()
    box.current!.blur()
  }
  return (
    <form role="search" onSubmit={submit}>
      <Icon name="search" />
      <input
        ref={box}
        type="search"
        aria-label="Search"
        aria-keyshortcuts="/"
        placeholder="Id, height, user, contract or key"
        maxLength={4096}
        autoCapitalize="off"
        spellCheck={false}
      />
      <kbd aria-hidden>/</kbd>
    </form>
  )
}

function ThemeSwitch() {
  const [chosen, choose] = useStored(THEME)
  useEffect(() => {
    if (chosen) document.documentElement.dataset.theme = chosen
  }, [chosen])
  function toggle(): void {
    const isDark = chosen ? chosen === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches
    choose(isDark ? 'light' : 'dark')
  }
  return (
    <button className="quiet" onClick={toggle} aria-label="Switch between light and dark">
      <Icon name="theme" />
    </button>
  )
}

function Pulse() {
  const { data: status, isError } = useRead('status')
  const { seesAll } = useReader()
  if (!status) return null
  return (
    <span className="pulse">
      <span className={`dot ${isError ? 'bad' : status.ready ? 'good' : 'warn'}`} />
      {status.member ?? 'observer'}
      {isError ? ' · no answer' : seesAll && ` · block ${whole(status.height)}`}
    </span>
  )
}

export function Header() {
  const { user, seesAll } = useReader()
  const { genesis } = useNetwork()
  const [location] = useLocation()
  const step = location.split('/')[1]!
  const { areSeveral } = useShards()
  const sections = sectionsFor(seesAll).filter(([name]) => areSeveral || name !== 'Shards')
  return (
    <header>
      <div className="width masthead">
        <div className="place">
          <Link href="/" className="home">
            <Brand />
            <span className="network">
              <Text>{genesis.name}</Text>
            </span>
          </Link>
          <ShardSwitch path={`/${sections.find(([, steps]) => steps.includes(step))?.[1][0] ?? ''}`} />
        </div>
        <SearchBox />
        <div className="tools">
          <Pulse />
          {user && (
            <button onClick={() => setSession(undefined)} title={`Signed in as ${user}`}>
              Sign out
            </button>
          )}
          <ThemeSwitch />
        </div>
      </div>
      <nav className="width" aria-label="Sections">
        {sections.map(([name, steps]) => (
          <Link key={name} href={`/${steps[0]}`} aria-current={steps.includes(step) ? 'page' : undefined}>
            {name}
          </Link>
        ))}
      </nav>
    </header>
  )
}

export function Footer() {
  const { genesisHash, version } = useNetwork()
  return (
    <footer className="width">
      <span>Whatever is not marked as verified is reported by this node.</span>
      <span>
        Genesis <Id href="/blocks/0">{genesisHash}</Id> · Psephos {version}
      </span>
    </footer>
  )
}
