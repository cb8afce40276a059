import type { Audience, Descriptor } from '@psephos/core'
import { Text } from '../../widgets/text.js'

/** A schema as a contract's author would write its type. */
export function typeOf(schema: Descriptor): string {
  switch (schema.type) {
    case 'enum':
      return schema.values.map((value) => JSON.stringify(value)).join(' | ')
    case 'array':
      return `${typeOf(schema.of)}[]`
    case 'optional':
      return `${typeOf(schema.of)}?`
    case 'record':
    case 'secret':
      return `${schema.type}<${typeOf(schema.of)}>`
    case 'tuple':
      return `[${schema.items.map(typeOf).join(', ')}]`
    case 'object': {
      const fields = Object.entries(schema.fields).map(([name, field]) => `${name}: ${typeOf(field)}`)
      return fields.length === 0 ? '{}' : `{ ${fields.join(', ')} }`
    }
    default:
      return schema.type === 'unknown' ? 'any' : schema.type
  }
}

export function Type({ schema }: { schema: Descriptor }) {
  return (
    <code>
      <Text>{typeOf(schema)}</Text>
    </code>
  )
}

export function audienceOf(audience: Audience | 'custom' | 'owner'): string {
  if (typeof audience === 'string') {
    return { everyone: 'every user', custom: 'whom its code allows', owner: 'each row’s owner' }[audience]
  }
  const names = audience.map((one) =>
    typeof one === 'string' ? one : `${one.role}${one.member ? ` of ${one.member}` : ''}`,
  )
  return names.join(', ') || 'no one else'
}
