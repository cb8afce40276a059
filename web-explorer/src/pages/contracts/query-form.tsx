import { fromPlainJson, InvalidValue, parseExactJson, within, type Descriptor, type Manifest } from '@psephos/core'
import { textFrom } from '@psephos/node/explorer-api'
import { useMutation } from '@tanstack/react-query'
import { useState, type FormEvent } from 'react'
import { query } from '../../node/ask.js'
import { Card, Facts, Problem } from '../../widgets/page.js'
import { Text } from '../../widgets/text.js'
import { Value } from '../../widgets/value.js'
import { typeOf } from './schema.js'

/** The types that are typed as they are. The rest are typed as JSON. */
const TEXTUAL = ['string', 'user', 'member', 'bigint', 'bytes', 'enum']

const required = (schema: Descriptor): Descriptor => (schema.type === 'optional' ? schema.of : schema)

function fromTyped(name: string, schema: Descriptor, typed: string): unknown {
  const { type } = required(schema)
  if (typed === '' && schema.type !== 'string') return undefined
  if (TEXTUAL.includes(type)) return textFrom(type === 'string' ? typed : typed.trim())
  try {
    return parseExactJson(typed)
  } catch (error) {
    if (error instanceof InvalidValue) throw within(name, error)
    throw new Error(`The field ${name} takes ${typeOf(required(schema))}, written as JSON`, { cause: error })
  }
}

function Field({ name, schema }: { name: string; schema: Descriptor }) {
  const inner = required(schema)
  const choices = inner.type === 'enum' ? inner.values : inner.type === 'boolean' ? ['true', 'false'] : undefined
  return (
    <label>
      <span>
        <Text>{name}</Text>{' '}
        <code className="muted">
          <Text limit={Infinity}>{typeOf(schema)}</Text>
        </code>
      </span>
      {choices ? (
        <select name={name}>
          {[...(inner === schema ? [] : ['']), ...choices].map((choice) => (
            <option key={choice} value={choice}>
              {choice}
            </option>
          ))}
        </select>
      ) : (
        <input name={name} autoCapitalize="off" spellCheck={false} />
      )}
    </label>
  )
}

export function QueryForm({ manifest: { name: contract, queries } }: { manifest: Manifest }) {
  const names = Object.keys(queries)
  const [chosen, choose] = useState<string>()
  const method = names.find((name) => name === chosen) ?? names[0]!
  const { args } = queries[method]!
  const fields = args.type === 'object' ? Object.entries(args.fields) : []
  const run = useMutation({
    networkMode: 'always',
    async mutationFn(typed: FormData) {
      const plain = fields.map(([name, schema]) => [name, fromTyped(name, schema, typed.get(name) as string)])
      const given = Object.fromEntries(plain.filter(([, value]) => value !== undefined))
      return query(contract, method, fromPlainJson(args, given))
    },
  })
  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault()
    run.mutate(new FormData(event.currentTarget))
  }
  return (
    <Card title="Run a query" aside="On this node’s state">
      <form onSubmit={submit} onChange={() => run.reset()}>
        <div className="fields">
          <label>
            Query
            <select value={method} onChange={({ target }) => choose(target.value)}>
              {names.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
          {fields.map(([name, schema]) => (
            <Field key={`${method} ${name}`} name={name} schema={schema} />
          ))}
          <div className="actions">
            <button className="primary">Run</button>
          </div>
        </div>
      </form>
      <div aria-live="polite">
        {run.error && <Problem error={run.error} />}
        {run.isSuccess && <Facts facts={{ Result: <Value value={run.data ?? undefined} /> }} />}
      </div>
    </Card>
  )
}
