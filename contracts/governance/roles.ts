import { t } from 'psephos/contract'
import { refuse } from '@psephos/contract/system'

/** The roles that the ledger itself gives a meaning to. */
const RESERVED = ['officer', 'auditor', 'observer', 'registrar', 'node']
const ROLE = /^[A-Za-z0-9][\w.:-]*$/

export const roles = t.array(t.string({ min: 1, max: 64 }), { max: 32 })

/** Sorted, and each once. */
export function checkRoles(id: string, given: readonly string[]): string[] {
  for (const role of given) {
    const lowerCase = role.toLowerCase()
    if (!ROLE.test(role)) refuse('INVALID_ROLE', `${id}: a role has only letters, digits and _ . : -`, { id, role })
    if (lowerCase === 'node') refuse('INVALID_ROLE', `${id}: the role node is for members' nodes`, { id, role })
    if (role !== lowerCase && RESERVED.includes(lowerCase)) {
      refuse('INVALID_ROLE', `${id}: write the role ${role} as ${lowerCase}`, { id, role })
    }
  }
  return [...new Set(given)].sort()
}

/** A registrar handles users with no roles, and with each role R for which it holds `registrar:R`. */
export function isRegistrarOf(held: readonly string[], wanted: readonly string[]): boolean {
  const isDelegated = (role: string) => !RESERVED.includes(role.split(':')[0]!) && held.includes(`registrar:${role}`)
  return held.includes('registrar') && wanted.every(isDelegated)
}
