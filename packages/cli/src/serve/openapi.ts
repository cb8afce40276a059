import { isBuiltIn, type DeployedManifest, type JsonSchema } from '@psephos/core'
import { PROBLEM_TYPE } from './problems.js'
import { PARAMETERS, type Parameter } from './requests.js'
import { ref, shapeOf, SHAPES } from './shapes.js'

interface Operation {
  id: string
  summary: string
  tag?: string
  /** The names of schemas. */
  takes?: string
  gives: string
  parameters?: (Parameter | object)[]
  isStream?: boolean
  /** The one that it must name, as its contract is that shard's. */
  shard?: string | undefined
}

const text = { type: 'string' }
const header = (name: string, description: string): object => ({ name, in: 'header', description, schema: text })
const ID = { name: 'id', in: 'path', required: true, schema: text }
const IDEMPOTENCY_KEY = header('Idempotency-Key', "Of one user's calls with one key, at most one commits, for ever.")
const LAST_EVENT_ID = header('Last-Event-ID', 'The cursor to go on after. It overrides `from`.')

function parameter(given: Parameter | object): object {
  if (typeof given === 'object') return given
  const { type, description } = PARAMETERS[given]
  return { name: given, in: 'query', description, schema: type === 'integer' ? { type, format: 'int64' } : { type } }
}

function operation({
  id,
  summary,
  tag = 'ledger',
  takes,
  gives,
  parameters = ['timeoutMs'],
  isStream,
  shard,
}: Operation) {
  const fixed = shard !== undefined && { required: true, schema: { ...text, default: shard } }
  const content = (type: string, name: string): object => ({ [type]: { schema: ref(name) } })
  const success = isStream
    ? { description: `Each message's data is a ${gives}, as JSON.`, content: { 'text/event-stream': { schema: text } } }
    : { description: 'Success.', content: content('application/json', gives) }
  const failure = "A failure. After any code but OUTCOME_UNKNOWN, a call's writes have not happened."
  return {
    operationId: id,
    summary,
    tags: [tag],
    parameters: [...parameters.map(parameter), { ...parameter('shard'), ...fixed }],
    requestBody: takes && { required: true, content: content('application/json', takes) },
    responses: { 200: success, default: { description: failure, content: content(PROBLEM_TYPE, 'Problem') } },
  }
}

const get = (described: Operation): object => ({ get: operation(described) })
const post = (described: Operation): object => ({ post: operation(described) })

function stream(id: string, gives: string, filter: Parameter): object {
  const parameters: Operation['parameters'] = ['contract', filter, 'from', 'until', 'timeoutMs', LAST_EVENT_ID]
  return get({ id, summary: `Follow sealed ${id}`, gives, parameters, isStream: true })
}

const PATHS: Record<string, object> = {
  '/v1/batch': post({
    id: 'batch',
    summary: 'Commit several calls, in order, or none',
    takes: 'Batch',
    gives: 'Committed',
    parameters: [IDEMPOTENCY_KEY, 'timeoutMs'],
  }),
  '/v1/sql': post({
    id: 'sql',
    summary: 'Run one select',
    takes: 'Statement',
    gives: 'Rows',
    parameters: ['at', 'maxRows', 'timeoutMs'],
  }),
  '/v1/transactions': get({
    id: 'find',
    summary: 'What became of the call with an idempotency key',
    gives: 'Status',
    parameters: [{ ...parameter('idempotencyKey'), required: true }, 'timeoutMs'],
  }),
  '/v1/transactions/{id}': get({
    id: 'status',
    summary: 'What became of a transaction',
    gives: 'Status',
    parameters: [ID, 'deadline', 'timeoutMs'],
  }),
  '/v1/transactions/{id}/proof': get({
    id: 'proof',
    summary: 'Evidence of a commit, which can be checked offline',
    gives: 'Proof',
    parameters: [ID, 'sealed', 'timeoutMs'],
  }),
  '/v1/events': stream('events', 'Event', 'name'),
  '/v1/changes': stream('changes', 'Change', 'table'),
  '/v1/encrypt': post({ id: 'encrypt', summary: 'Make a secret', takes: 'ToEncrypt', gives: 'Encrypted' }),
  '/v1/share': post({ id: 'share', summary: 'Let others read a secret', takes: 'ToShare', gives: 'Encrypted' }),
  '/v1/decrypt': post({
    id: 'decrypt',
    summary: 'Open a secret',
    takes: 'ToDecrypt',
    gives: 'Decrypted',
    parameters: [],
  }),
  '/v1/whoami': get({ id: 'whoami', summary: "Who this token's key is enrolled as", gives: 'Identity' }),
}

/** Names that stay apart when a generator changes their case and punctuation, as `a_b.c` and `a.bC` would not. */
function namer(): (...words: string[]) => string {
  const counts = new Map<string, number>()
  return function name(...words): string {
    const wanted = words.join('_').replace(/[^A-Za-z0-9]+/g, '_')
    const bare = wanted.replaceAll('_', '').toLowerCase()
    const count = (counts.get(bare) ?? 0) + 1
    counts.set(bare, count)
    return count === 1 ? wanted : name(wanted, `${count}`)
  }
}

/** The OpenAPI 3.1 document of a server whose ledger, or whose linked `shard`, has these contracts. */
export function describeApi(contracts: readonly DeployedManifest[], url: string, shard?: string): object {
  const paths = { ...PATHS }
  const schemas: Record<string, JsonSchema> = { ...SHAPES }
  const name = namer()
  for (const { name: contract, methods, queries, events = {} } of contracts) {
    const tag = isBuiltIn(contract) ? `ledger${contract}` : contract
    for (const [callable, { args }] of Object.entries({ ...methods, ...queries })) {
      const id = name(tag, callable)
      const path = `/v1/contracts/${contract}/${encodeURIComponent(callable)}`
      const common = { id, tag, shard, takes: `${id}_arguments`, summary: `${contract}.${callable}` }
      schemas[common.takes] = shapeOf(args)
      if (Object.hasOwn(queries, callable)) {
        paths[path] = post({ ...common, gives: 'Answer', parameters: ['at', 'timeoutMs'] })
        continue
      }
      paths[path] = post({ ...common, gives: 'Committed', parameters: [IDEMPOTENCY_KEY, 'timeoutMs'] })
      const summary = `What ${common.summary} would do`
      paths[`${path}/simulate`] = post({ ...common, id: name(id, 'simulate'), summary, gives: 'Simulation' })
    }
    for (const [event, data] of Object.entries(events)) schemas[name(tag, event, 'event')] = shapeOf(data)
  }
  return {
    openapi: '3.1.0',
    info: {
      title: 'Psephos',
      version: '1',
      description: "An application's own front to a Psephos ledger. It checks the members' signatures on every answer.",
    },
    servers: [{ url }],
    security: [{ token: [] }],
    paths,
    components: { schemas, securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
  }
}
