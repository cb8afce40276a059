import { own, type Descriptor, type TableManifest } from '@psephos/core'

interface Bounds {
  min?: number | string
  max?: number | string
}

function covers(wider: Bounds, narrower: Bounds): boolean {
  const size = (bound: number | string) => (typeof bound === 'string' ? BigInt(bound) : bound)
  return (
    (wider.min === undefined || (narrower.min !== undefined && size(wider.min) <= size(narrower.min))) &&
    (wider.max === undefined || (narrower.max !== undefined && size(wider.max) >= size(narrower.max)))
  )
}

/** True only if every value that fits `old` also fits `next`. If not, the stored rows themselves decide. */
export function canRead(next: Descriptor, old: Descriptor): boolean {
  if (next.type === 'unknown') return true
  if (next.type === 'optional') return canRead(next.of, old.type === 'optional' ? old.of : old)
  if (next.type !== old.type || !covers(next as Bounds, old as Bounds)) return false
  if (next.type === 'enum') return (old as typeof next).values.every((value) => next.values.includes(value))
  if (next.type === 'array' || next.type === 'record') return canRead(next.of, (old as typeof next).of)
  if (next.type === 'tuple') {
    const { items } = old as typeof next
    return items.length === next.items.length && next.items.every((item, index) => canRead(item, items[index]!))
  }
  if (next.type !== 'object') return true
  const { fields } = old as typeof next
  return (
    Object.keys(fields).every((name) => own(next.fields, name)) &&
    Object.entries(next.fields).every(([name, field]) => {
      const before = own(fields, name)
      return before ? canRead(field, before) : field.type === 'optional' || field.type === 'unknown'
    })
  )
}

/** Whether the `upgrade` of the next version's table could be the one that its rows have already been through. */
export function mayBeLeftOver(
  next: Pick<TableManifest, 'value'>,
  old: Pick<TableManifest, 'value' | 'upgrade'>,
): boolean {
  return old.upgrade !== undefined && canRead(next.value, old.value)
}
