/** Values for `t.secret` fields, which no other language can make or open by itself. */
import { own, quote, toPlainJson, type Descriptor, type Secret } from '@psephos/core'
import type { Ledger } from '@psephos/sdk'
import { invalidArgument } from '@psephos/sdk/error'
import type { FastifyInstance } from 'fastify'
import { ledgerOf, userOf } from './access.js'
import { bodyOf, parametersOf, shardOf, typed } from './requests.js'

const unknown: Descriptor = { type: 'unknown' }
export const TO_ENCRYPT: Descriptor = {
  type: 'object',
  fields: { field: { type: 'string', max: 1000 }, value: unknown, to: { type: 'array', of: unknown } },
}
const secret: Descriptor = { type: 'secret', of: unknown }
export const TO_DECRYPT: Descriptor = { type: 'object', fields: { secret } }
export const TO_SHARE: Descriptor = { type: 'object', fields: { secret, to: { type: 'array', of: unknown } } }

type ToEncrypt = { field: string; value: unknown; to: Parameters<Ledger['encrypt']>[1]['to'] }

/** The schema of a secret's plain value. A path names fields and a tuple's places, and passes through lists. */
function plainSchema(schema: Descriptor | undefined, path: readonly string[]): Descriptor | undefined {
  const [step = '', ...rest] = path
  if (schema?.type === 'secret') return path.length === 0 ? schema.of : undefined
  if (schema?.type === 'object') return plainSchema(own(schema.fields, step), rest)
  if (schema?.type === 'tuple') return plainSchema(schema.items[parseInt(step)], rest)
  return schema && 'of' in schema ? plainSchema(schema.of, path) : undefined
}

export function serveSecrets(app: FastifyInstance): void {
  // Without its field, "1250" would reach a recipient who expects a bigint as text.
  app.post('/v1/encrypt', (request) => {
    const ledger = ledgerOf(request)
    const wait = parametersOf(request, 'timeoutMs')
    const { field, value, to } = typed<ToEncrypt>(TO_ENCRYPT, bodyOf(request), 'the body')
    const [contract = '', method = '', ...path] = field.split('.')
    return userOf(request).manifests.use([{ shard: shardOf(request), contract }], wait, async ([manifest]) => {
      const schema = plainSchema(own({ ...manifest!.methods, ...manifest!.queries }, method)?.args, path)
      if (!schema) throw invalidArgument('field', `expected a secret such as shop.bid.price, got ${quote(field)}`)
      return { secret: toPlainJson(await ledger.encrypt(typed(schema, value, field, 'value'), { to, ...wait })) }
    })
  })

  app.post('/v1/decrypt', async (request) => {
    parametersOf(request)
    const { secret } = typed<{ secret: Secret }>(TO_DECRYPT, bodyOf(request), 'the body')
    return { value: toPlainJson(await ledgerOf(request).decrypt(secret)) }
  })

  app.post('/v1/share', async (request) => {
    const wait = parametersOf(request, 'timeoutMs')
    const { secret, to } = typed<{ secret: Secret; to: ToEncrypt['to'] }>(TO_SHARE, bodyOf(request), 'the body')
    return { secret: toPlainJson(await ledgerOf(request).share(secret, { to, ...wait })) }
  })
}
