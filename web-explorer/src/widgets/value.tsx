import { decodeValue, isBytes, isPlainObject, toPlainJsonWith, toText, USER_PATTERN, type Key } from '@psephos/core'
import { showKey, textFrom, type Stored } from '@psephos/node/explorer-api'
import { SHARDS_KEY } from '@psephos/protocol/shards'
import { Fragment, useState } from 'react'
import { Link } from 'wouter'
import { rowAt, to } from '../node/links.js'
import { Copy, counted, Id, Text, UserLink, whole } from './text.js'

/** So that a value of a megabyte draws a few hundred things at first, and not a million. */
const SHOWN_ENTRIES = 20
const OPEN_DEPTH = 2

const hexOf = (bytes: Uint8Array): string => `0x${toText(bytes, 'hex')}`

function isSecret(value: unknown): value is { recipients: object } {
  return (
    isPlainObject(value) &&
    isBytes(value.ciphertext) &&
    isPlainObject(value.recipients) &&
    Object.keys(value).length === 3
  )
}

function Entries({ entries, depth, noun }: { entries: [string, unknown][]; depth: number; noun: string }) {
  const [shown, setShown] = useState(depth > OPEN_DEPTH ? 0 : SHOWN_ENTRIES)
  return (
    <>
      {shown > 0 && (
        <dl className="entries">
          {entries.slice(0, shown).map(([name, item]) => (
            <Fragment key={name}>
              <dt>
                <Text limit={100}>{name}</Text>
              </dt>
              <dd>
                <Value value={item} depth={depth + 1} />
              </dd>
            </Fragment>
          ))}
        </dl>
      )}
      {entries.length > shown && (
        <button className="more" onClick={() => setShown(2 * shown + SHOWN_ENTRIES)}>
          {counted(entries.length - shown, shown > 0 ? `more ${noun}` : noun)}
        </button>
      )}
    </>
  )
}

/** Thousands are set apart by space alone, so that what is copied is the number. */
export function Digits({ children: digits }: { children: string }) {
  const groups = /^[+-]?\d{5,100}$/.test(digits) ? digits.split(/(?<=\d)(?=(?:\d{3})+$)/) : [digits]
  return (
    <code className="digits">
      {groups.map((group, at) => (
        <span key={at}>{group}</span>
      ))}
    </code>
  )
}

/** Numbers keep every digit, and strings are quoted, so that no value can pass for another. */
export function Value({ value, depth = 0 }: { value: unknown; depth?: number }) {
  if (value === undefined) return <span className="muted">nothing</span>
  if (typeof value === 'string') {
    if (USER_PATTERN.test(value)) return <UserLink id={value} />
    // The usual quotes are not copied with it, and a field would take its own for them.
    const hasQuotes = textFrom(value) !== value
    return (
      <code className={hasQuotes ? undefined : 'string'}>
        <Text limit={500}>{hasQuotes ? JSON.stringify(value) : value}</Text>
      </code>
    )
  }
  if (typeof value === 'bigint' || Number.isInteger(value)) return <Digits>{String(value)}</Digits>
  if (typeof value !== 'object' || value === null) return <code>{String(value)}</code>
  if (isBytes(value)) {
    return (
      <code>
        <Text limit={130}>{hexOf(value)}</Text>
        <span className="muted size"> {counted(value.length, 'byte')}</span>
        <Copy text={() => hexOf(value)} />
      </code>
    )
  }
  const entries = Object.entries(value)
  if (entries.length === 0) return <code className="muted">{Array.isArray(value) ? '[]' : '{}'}</code>
  const listed = <Entries entries={entries} depth={depth} noun={Array.isArray(value) ? 'item' : 'field'} />
  const all =
    depth > 0 ? (
      listed
    ) : (
      <div className="composite">
        <div>{listed}</div>
        <Copy label="Copy as JSON" text={() => JSON.stringify(toPlainJsonWith(hexOf, value))} />
      </div>
    )
  if (!isSecret(value)) return all
  return (
    <details>
      <summary>
        Encrypted for <Text limit={200}>{Object.keys(value.recipients).join(', ')}</Text>
      </summary>
      {all}
    </details>
  )
}

export function StoredValue({ text }: { text: Stored | undefined }) {
  if (text === null || text === undefined) return <span className="muted">no value</span>
  if (typeof text === 'number') return <span className="muted">{whole(text)} characters, too long to list</span>
  try {
    return <Value value={decodeValue(text)} />
  } catch {
    // A call that members refused may have arguments that are no value at all.
    return <Value value={text} />
  }
}

/** A key in value text. */
export function KeyText({ text }: { text: string }) {
  return (
    <code>
      <Text limit={200}>{showKey(decodeValue(text) as Key)}</Text>
    </code>
  )
}

export function RowLink({ contract, table, keyText }: { contract: string; table: string; keyText: string }) {
  return (
    <Link href={to.key(contract, table, keyText)} className="row-link">
      <span className="muted">
        {contract}.{table}
      </span>{' '}
      <KeyText text={keyText} />
    </Link>
  )
}

export function StateKey({ stateKey }: { stateKey: string }) {
  const row = rowAt(stateKey)
  if (row) return <RowLink contract={row.contract} table={row.table} keyText={row.key} />
  if (stateKey === SHARDS_KEY) return <Link href="/shards">This shard’s name and links</Link>
  const [, linked] = /^!shard\/([0-9a-f]{64})$/.exec(stateKey) ?? []
  if (linked)
    return (
      <>
        The genesis and members of shard <Id>{linked}</Id>
      </>
    )
  return (
    <code>
      <Text limit={200}>{stateKey}</Text>
    </code>
  )
}
