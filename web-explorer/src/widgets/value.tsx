import { decodeValue, isBytes, isPlainObject, toText, USER_PATTERN } from '@psephos/core'
import { keysFrom, type Stored } from '@psephos/node/explorer-api'
import { Fragment, useState } from 'react'
import { Link } from 'wouter'
import { rowAt, to } from '../node/links.js'
import { counted, Text, UserLink, whole } from './text.js'

/** So that a value of a megabyte draws a few hundred things at first, and not a million. */
const SHOWN_ENTRIES = 20
const OPEN_DEPTH = 2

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
    return (
      <code className="string">
        <Text limit={500}>{value}</Text>
      </code>
    )
  }
  if (typeof value === 'bigint' || Number.isInteger(value)) return <Digits>{String(value)}</Digits>
  if (typeof value !== 'object' || value === null) return <code>{String(value)}</code>
  if (isBytes(value)) {
    return (
      <code>
        <Text limit={130}>{`0x${toText(value, 'hex')}`}</Text>{' '}
        <span className="muted">{counted(value.length, 'byte')}</span>
      </code>
    )
  }
  const entries = Object.entries(value)
  if (entries.length === 0) return <code className="muted">{Array.isArray(value) ? '[]' : '{}'}</code>
  const all = <Entries entries={entries} depth={depth} noun={Array.isArray(value) ? 'item' : 'field'} />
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

/** A key in value text. A string is quoted only where it could be read as another key. */
export function KeyText({ text }: { text: string }) {
  const key = decodeValue(text)
  const part = (one: unknown) => (typeof one === 'string' ? JSON.stringify(one) : String(one))
  const plain = typeof key === 'string' && key === key.trim() && keysFrom(key).length === 1 && /^[^"[]/.test(key)
  return (
    <code>
      <Text limit={200}>{plain ? key : Array.isArray(key) ? `[${key.map(part).join(', ')}]` : part(key)}</Text>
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
  return (
    <code>
      <Text limit={200}>{stateKey}</Text>
    </code>
  )
}
