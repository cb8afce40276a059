/** A manifest comes from untrusted code, and the replica acts on it, so every part of it is checked here first. */
import {
  checkValue,
  decodeValue,
  fieldsIn,
  InvalidValue,
  isBuiltIn,
  isPlainObject,
  MEMBER_PATTERN,
  own,
  parseBigint,
  quote,
  schemaOfField,
  USER_PATTERN,
  within,
  type Descriptor,
  type FunctionManifest,
  type Manifest,
  type TableManifest,
} from '@psephos/core'
import { listed } from '../failed.js'
import { RUNTIME_LIMITS } from '../limits.js'

const CONTRACT_NAME = /^_?[a-zA-Z][\w-]{0,63}$/
const NAME = /^[a-zA-Z][\w-]{0,63}$/

const object = (fields: Record<string, Descriptor>): Descriptor => ({ type: 'object', fields })
const optional = (of: Descriptor): Descriptor => ({ type: 'optional', of })
const record = (of: Descriptor): Descriptor => ({ type: 'record', of })
const array = (of: Descriptor): Descriptor => ({ type: 'array', of })
const oneOf = (...values: string[]): Descriptor => ({ type: 'enum', values })
const [LATER, STRING, BOOLEAN] = [{ type: 'unknown' }, { type: 'string' }, { type: 'boolean' }] as const

const FUNCTIONS = record(object({ args: LATER, allow: LATER }))
const INDEX = object({ on: { type: 'array', of: STRING, min: 1, max: 8 }, unique: BOOLEAN })
const MANIFEST = object({
  format: { type: 'int', min: 1, max: 1 },
  kind: oneOf('contract', 'policy'),
  name: STRING,
  version: { type: 'int', min: 0 },
  methods: FUNCTIONS,
  queries: FUNCTIONS,
  tables: record(
    object({
      kind: oneOf('table', 'counter', 'set'),
      key: LATER,
      value: LATER,
      indexes: record(INDEX),
      read: LATER,
      open: BOOLEAN,
      upgrade: optional(object({ previous: LATER, takesVersion: BOOLEAN })),
    }),
  ),
  events: optional(record(LATER)),
  callableBy: array(STRING),
  hooks: array(oneOf('init', 'migrate', 'require', 'vote')),
  governs: { type: 'array', of: STRING, max: 100 },
  settings: LATER,
})

const bounds = (of: Descriptor) => ({ min: optional(of), max: optional(of) })
const WHOLE_BOUNDS = bounds({ type: 'int' })
const DESCRIPTOR_FIELDS: Record<Descriptor['type'], Record<string, Descriptor>> = {
  boolean: {},
  user: {},
  member: {},
  unknown: {},
  string: WHOLE_BOUNDS,
  int: WHOLE_BOUNDS,
  bytes: WHOLE_BOUNDS,
  number: bounds({ type: 'number' }),
  bigint: bounds(STRING),
  enum: { values: { type: 'array', of: STRING, min: 1, max: 1000 } },
  array: { of: LATER, ...WHOLE_BOUNDS },
  record: { of: LATER },
  optional: { of: LATER },
  secret: { of: LATER },
  tuple: { items: array(LATER) },
  object: { fields: record(LATER) },
}

function ensure(holds: boolean, problem: string): void {
  if (!holds) throw new InvalidValue(problem)
}

function at(step: string, check: () => void): void {
  try {
    check()
  } catch (error) {
    throw within(step, error)
  }
}

function checkName(name: string, pattern = NAME): void {
  ensure(pattern.test(name), `${quote(name)} is not a name: use up to 64 letters, digits, - and _, a letter first`)
}

function eachNamed<T>(step: string, entries: Readonly<Record<string, T>>, check: (entry: T) => void): void {
  at(step, () => {
    for (const [name, entry] of Object.entries(entries)) {
      checkName(name)
      at(name, () => check(entry))
    }
  })
}

function checkDescriptor(value: unknown, depth = 0): void {
  ensure(depth < RUNTIME_LIMITS.schemaDepth, `a schema may be nested at most ${RUNTIME_LIMITS.schemaDepth} deep`)
  const fields = isPlainObject(value) && typeof value.type === 'string' && own(DESCRIPTOR_FIELDS, value.type)
  if (!fields) throw new InvalidValue('expected a schema made with t')
  checkValue(object({ type: STRING, ...fields }), value)
  const schema = value as Descriptor
  if (schema.type === 'bigint') for (const bound of [schema.min, schema.max]) parseBigint(bound ?? '0')
  if ('of' in fields) checkDescriptor((schema as { of: unknown }).of, depth + 1)
  if (schema.type === 'tuple') for (const item of schema.items) checkDescriptor(item, depth + 1)
  if (schema.type !== 'object') return
  ensure(
    Object.keys(schema.fields).length <= RUNTIME_LIMITS.fields,
    `an object may have at most ${RUNTIME_LIMITS.fields} fields`,
  )
  for (const [name, field] of Object.entries(schema.fields)) at(name, () => checkDescriptor(field, depth + 1))
}

export function isUserOrMember(name: string): boolean {
  return USER_PATTERN.test(name) || MEMBER_PATTERN.test(name)
}

function checkAudience(audience: unknown, special: string): void {
  if (audience === 'everyone' || audience === special) return
  ensure(
    Array.isArray(audience),
    `expected 'everyone', ${special === 'custom' ? 'a function' : `'${special}'`}, or an array of users, members and { role, member }`,
  )
  for (const grantee of audience as unknown[]) {
    if (typeof grantee === 'string') ensure(isUserOrMember(grantee), `${quote(grantee)} is neither a user nor a member`)
    else checkValue(object({ role: STRING, member: optional({ type: 'member' }) }), grantee)
  }
}

function checkFunction({ args, allow }: FunctionManifest): void {
  checkDescriptor(args)
  ensure(args.type === 'object', 'the arguments must be an object')
  at('allow', () => checkAudience(allow, 'custom'))
}

const INDEXABLE = new Set(['string', 'int', 'number', 'bigint', 'boolean', 'enum', 'user', 'member'])

function checkTable({ kind, key, value, indexes, read, open, upgrade }: TableManifest): void {
  const { previous } = upgrade ?? {}
  if (previous !== undefined) at('previous', () => checkDescriptor(previous))
  checkDescriptor(key)
  checkDescriptor(value)
  at('read', () => checkAudience(read, 'owner'))
  const count = Object.keys(indexes).length
  ensure(count <= RUNTIME_LIMITS.indexes, `a table may have at most ${RUNTIME_LIMITS.indexes} indexes`)
  ensure(
    kind === 'table' || (count === 0 && !open && !upgrade),
    `a ${kind} cannot have indexes or an upgrade, or be open`,
  )
  ensure(kind !== 'counter' || value.type === 'bigint', 'a counter holds bigints')
  eachNamed('indexes', indexes, ({ on }) => {
    for (const name of on) {
      const field = value.type === 'object' ? schemaOfField(value, name) : undefined
      if (!field) {
        const above = name.slice(0, name.lastIndexOf('.') + 1)
        const inner = Object.keys(fieldsIn(schemaOfField(value, above.slice(0, -1)))).map((other) => above + other)
        const known = inner.length > 0 ? inner : Object.keys(fieldsIn(value))
        throw new InvalidValue(`no field is named ${quote(name)}; the fields are: ${listed(known)}`)
      }
      const { type } = field.type === 'optional' ? field.of : field
      ensure(INDEXABLE.has(type), `the field ${name} is of type ${type}, which cannot be indexed`)
    }
  })
}

function checkKind({ kind, name, methods, queries, tables, governs, hooks }: Manifest): void {
  const judges = hooks.includes('require') || hooks.includes('vote')
  if (kind === 'contract') return ensure(governs.length === 0 && !judges, 'only a policy can govern')
  ensure(Object.keys({ ...methods, ...queries }).length === 0, 'a policy has no methods or queries')
  ensure(judges || governs.length === 0, 'a policy needs a require hook, a vote hook or both')
  for (const { indexes, open, upgrade } of Object.values(tables)) {
    ensure(!upgrade, "a policy's tables cannot have an upgrade: use migrate")
    ensure(Object.keys(indexes).length === 0 && !open, "a policy's tables cannot have indexes or be open")
  }
  // Otherwise a broken policy could forbid its own replacement.
  const builtIn = governs.find(isBuiltIn)
  ensure(builtIn === undefined || isBuiltIn(name), `the built-in contract ${builtIn} cannot be governed`)
}

/** @throws InvalidValue */
export function parseManifest(text: string): Manifest {
  ensure(text.length <= RUNTIME_LIMITS.manifestLength, `its schemas exceed ${RUNTIME_LIMITS.manifestLength} characters`)
  const value = decodeValue(text)
  checkValue(MANIFEST, value)
  const manifest = value as Manifest
  for (const name of [manifest.name, ...manifest.callableBy, ...manifest.governs]) checkName(name, CONTRACT_NAME)
  eachNamed('methods', manifest.methods, checkFunction)
  eachNamed('queries', manifest.queries, checkFunction)
  const shared = Object.keys(manifest.methods).find((name) => own(manifest.queries, name))
  ensure(shared === undefined, `${shared} is both a method and a query`)
  ensure(Object.keys(manifest.tables).length <= RUNTIME_LIMITS.tables, `at most ${RUNTIME_LIMITS.tables} tables`)
  eachNamed('state', manifest.tables, checkTable)
  eachNamed('events', manifest.events ?? {}, checkDescriptor)
  at('settings', () => checkDescriptor(manifest.settings))
  checkKind(manifest)
  return manifest
}
