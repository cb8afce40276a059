import { accountOf, type FunctionManifest, type Hook, type Manifest } from '@psephos/core/values'
import type { AnyContract, Method, Query } from '../contract.js'
import type { Policy } from '../policy.js'
import { descriptorOf, mapValues, t, type Fields } from '../schema.js'
import type { State } from '../state.js'

const HOOKS: Hook[] = ['init', 'migrate', 'require', 'vote']

function describeFunctions(
  kind: string,
  self: string,
  functions: Record<string, Method | Query>,
): Record<string, FunctionManifest> {
  return mapValues(functions, (given) => {
    if (given?.kind !== kind) throw new TypeError(`each ${kind} must be made by ${kind}(fields, (ctx, args) => …)`)
    return {
      args: given.args.descriptor,
      allow:
        typeof given.allow === 'function' ? 'custom' : given.allow === 'self' ? [self] : (given.allow ?? 'everyone'),
    }
  })
}

export function describe(definition: AnyContract | Policy): Manifest {
  const contract = definition.kind === 'contract' ? definition : undefined
  const policy = definition.kind === 'policy' ? definition : undefined
  return {
    format: 1,
    kind: definition.kind,
    name: definition.name,
    version: definition.version ?? 1,
    methods: describeFunctions('method', accountOf(definition.name), contract?.methods ?? {}),
    queries: describeFunctions('query', accountOf(definition.name), contract?.queries ?? {}),
    tables: mapValues(definition.state as State, (store) => store.manifest),
    events: contract?.events && mapValues(contract.events as Fields, descriptorOf),
    callableBy: contract?.callableBy ?? [],
    hooks: HOOKS.filter((hook) => (definition as Policy)[hook] !== undefined),
    governs: policy?.governs ?? [],
    settings: t.object(policy?.settings ?? {}).descriptor,
  }
}
