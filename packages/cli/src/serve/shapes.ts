/** The JSON Schemas of what every ledger's server gives, whatever its contracts. */
import { SECRET_ENVELOPE, toJsonSchema, type Descriptor, type JsonSchema } from '@psephos/core'
import { BATCH } from './calls.js'
import { STATUS_OF } from './problems.js'
import { TO_DECRYPT, TO_ENCRYPT, TO_SHARE } from './secrets.js'
import { STATEMENT } from './sql.js'

export const ref = (name: string): JsonSchema => ({ $ref: `#/components/schemas/${name}` })

/** Generators take a number to have 32 bits unless they are told, and some cannot read `items: false`. */
function forGenerators(_: string, part: JsonSchema | null): unknown {
  if (part?.type === 'integer') return { ...part, format: 'int64' }
  if (part?.type === 'number') return { ...part, format: 'double' }
  if (part?.items !== false) return part
  const { prefixItems, minItems } = part
  return { type: 'array', minItems, maxItems: minItems, ...(minItems === 0 ? { items: {} } : { prefixItems }) }
}

export const shapeOf = (schema: Descriptor): JsonSchema =>
  JSON.parse(JSON.stringify(toJsonSchema(schema)), forGenerators) as JsonSchema

const text = { type: 'string' }
const integer = { type: 'integer', format: 'int64' }
const boolean = { type: 'boolean' }
const value = { description: 'Plain JSON, in which a bigint is a decimal string and bytes are base64url.' }
const list = (items: JsonSchema): JsonSchema => ({ type: 'array', items })
const oneOf = (...values: string[]): JsonSchema => ({ type: 'string', enum: values })

function object(required: Record<string, JsonSchema>, optional: Record<string, JsonSchema> = {}): JsonSchema {
  return { type: 'object', properties: { ...required, ...optional }, required: Object.keys(required) }
}

const placed = { contract: text, height: integer, time: integer, cursor: text }
const STATES = 'unknown pending applicable proposed committed sealed failed rejected dropped'.split(' ')

export const SHAPES: Record<string, JsonSchema> = {
  Answer: object({ result: value }),
  Committed: object({ id: text, result: value, receipt: ref('Receipt') }),
  Receipt: object({ dissent: list(ref('Dissent')), certificate: ref('Certificate') }, { parts: list(ref('Part')) }),
  Part: object({
    shard: text,
    genesisHash: text,
    result: list(value),
    dissent: list(ref('Dissent')),
    certificate: ref('Certificate'),
  }),
  Dissent: object({ member: text, reason: text }),
  Certificate: object(
    { path: oneOf('fast', 'slow'), epoch: integer, time: integer, signers: list(text), votes: list(ref('Vote')) },
    { digest: text },
  ),
  Vote: object({ member: text, vote: oneOf('commit', 'abort') }, { digest: text, cause: text, reason: text }),
  Simulation: object(
    {
      events: list(object({ contract: text, name: text }, { data: value })),
      needsApproval: boolean,
      members: list(text),
    },
    { result: value },
  ),
  Batch: shapeOf(BATCH),
  Statement: shapeOf(STATEMENT),
  Rows: object({ columns: list(text), rows: list({ type: 'object', additionalProperties: value }) }),
  Status: object(
    { state: oneOf(...STATES) },
    {
      id: text,
      result: value,
      receipt: ref('Receipt'),
      error: ref('Problem'),
      height: integer,
      proposalId: text,
      hidden: list(text),
      unreached: list(text),
    },
  ),
  Proof: object(
    { format: text, version: integer, id: text, evidence: text },
    { parts: list(text), unreached: list(text) },
  ),
  Identity: object({ id: text, member: text, roles: list(text) }),
  Event: object({ id: text, name: text, ...placed }, { data: value, caller: text }),
  Change: object(
    { table: text, key: value, op: oneOf('put', 'delete', 'add'), last: boolean, ...placed },
    { value, id: text, caller: text },
  ),
  ToEncrypt: shapeOf(TO_ENCRYPT),
  Encrypted: object({ secret: shapeOf(SECRET_ENVELOPE) }),
  ToShare: shapeOf(TO_SHARE),
  ToDecrypt: shapeOf(TO_DECRYPT),
  Decrypted: object({ value }),
  Problem: object(
    {
      title: text,
      status: integer,
      // Not an enum, so that a client which was generated today can read a code that is added later.
      code: { ...text, description: `One of ${Object.keys(STATUS_OF).join(', ')}.` },
      detail: text,
    },
    {
      id: text,
      reason: text,
      data: value,
      reasons: { type: 'object', additionalProperties: text },
      members: list(text),
      proposalId: text,
      path: text,
      shard: text,
      callIndex: integer,
      retryAfterMs: integer,
      deadline: integer,
      contendedKey: text,
      certificate: ref('Certificate'),
    },
  ),
}
