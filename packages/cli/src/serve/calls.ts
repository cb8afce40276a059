/** Calls, queries, and what became of a transaction. */
import { LIMITS, own, quote, toPlainJson, type DeployedManifest, type Descriptor } from '@psephos/core'
import type { BatchOptions, Ledger, MethodHandle, PreparedCall, QueryHandle, Receipt, Status } from '@psephos/sdk'
import { hasCode, invalidArgument, PsephosError } from '@psephos/sdk/error'
import type { FastifyInstance, FastifyRequest } from 'fastify'
import { ledgerOf, userOf } from './access.js'
import { problemOf, Refusal } from './problems.js'
import { bodyOf, idempotencyKeyOf, parametersOf, shardOf, typed } from './requests.js'

type FunctionRoute = { Params: { contract: string; name: string } }
type Handle = MethodHandle<unknown, unknown> & { query: QueryHandle<unknown, unknown> }
type TransactionRoute = { Params: { id: string } }

const name: Descriptor = { type: 'string', min: 1, max: 200 }
const call: Descriptor = {
  type: 'object',
  fields: { shard: { type: 'optional', of: name }, contract: name, method: name, args: { type: 'unknown' } },
}
export const BATCH: Descriptor = {
  type: 'object',
  fields: { calls: { type: 'array', of: call, min: 1 }, disclose: { type: 'unknown' } },
}

/** The call, with the types that its contract declares. */
function restore(manifest: DeployedManifest, method: string, json: unknown, path?: string): PreparedCall {
  const { name: contract, methods, queries } = manifest
  const declared = own(methods, method) ?? own(queries, method)
  if (!declared) {
    const known = Object.keys({ ...methods, ...queries }).join(', ')
    const message = `${contract} has no method or query named ${quote(method)}; it has: ${known}`
    throw new Refusal(path ? 400 : 404, 'INVALID_ARGUMENT', message)
  }
  return { contract, method, args: typed(declared.args, json, `${contract}.${method}`, path) }
}

const handleOf = (ledger: Ledger, { contract, method }: PreparedCall): Handle => ledger.contract(contract)[method]

const receiptOf = ({ dissent, certificate, parts }: Receipt): object => ({
  dissent,
  certificate,
  parts: parts?.map((part) => ({ ...part, result: toPlainJson(part.result) })),
})

const committed = (receipt: Receipt, result: unknown): object => ({
  id: receipt.id,
  result: toPlainJson(result),
  receipt: receiptOf(receipt),
})

function statusOf({ result, receipt, error, ...place }: Status): object {
  const shown = { receipt: receipt && receiptOf(receipt), error: error && problemOf(error) }
  return { ...place, ...(result !== undefined && { result: toPlainJson(result) }), ...shown }
}

/** Runs `work` on the function that the path names. */
async function withFunction(
  request: FastifyRequest<FunctionRoute>,
  timeoutMs: number | undefined,
  work: (call: PreparedCall, isMethod: boolean) => Promise<object>,
): Promise<object> {
  const { manifests } = userOf(request)
  const { contract, name } = request.params
  let isDeployed = false
  try {
    return await manifests.use([{ shard: shardOf(request), contract }], { timeoutMs }, ([manifest]) => {
      isDeployed = true
      return work(restore(manifest!, name, bodyOf(request)), Object.hasOwn(manifest!.methods, name))
    })
  } catch (error) {
    if (isDeployed || !hasCode(error, 'INVALID_ARGUMENT') || error.path === 'timeoutMs') throw error
    throw new Refusal(404, error.code, error.message)
  }
}

export function serveCalls(app: FastifyInstance): void {
  app.post<FunctionRoute>('/v1/contracts/:contract/:name', (request) => {
    const { timeoutMs, at } = parametersOf(request, 'timeoutMs', 'at')
    const ledger = ledgerOf(request)
    return withFunction(request, timeoutMs, async (call, isMethod) => {
      if (!isMethod) return { result: toPlainJson(await handleOf(ledger, call).query(call.args, { at, timeoutMs })) }
      if (at !== undefined) throw invalidArgument('at', 'only a query can read the past')
      const receipt = await ledger.batch([call], { timeoutMs, idempotencyKey: idempotencyKeyOf(request) })
      return committed(receipt, receipt.result[0])
    })
  })

  app.post<FunctionRoute>('/v1/contracts/:contract/:name/simulate', (request) => {
    const wait = parametersOf(request, 'timeoutMs')
    return withFunction(request, wait.timeoutMs, async (call) => {
      return toPlainJson(await handleOf(ledgerOf(request), call).simulate(call.args, wait)) as object
    })
  })

  app.post('/v1/batch', (request) => {
    const wait = parametersOf(request, 'timeoutMs')
    const options = { ...wait, idempotencyKey: idempotencyKeyOf(request) }
    const { calls, disclose } = typed<{ calls: PreparedCall[] } & BatchOptions>(BATCH, bodyOf(request), 'the body')
    if (calls.length > LIMITS.calls) {
      throw new PsephosError('LIMIT_EXCEEDED', `a batch holds at most ${LIMITS.calls} calls: split it`)
    }
    const contracts = calls.map(({ shard = shardOf(request), contract }) => ({ shard, contract }))
    return userOf(request).manifests.use(contracts, wait, async (found) => {
      const restored = calls.map(({ shard, method, args }, at) => ({
        shard,
        ...restore(found[at]!, method, args ?? {}, `calls[${at}].args`),
      }))
      const receipt = await ledgerOf(request).batch(restored, { ...options, disclose })
      return committed(receipt, receipt.result)
    })
  })

  app.get('/v1/transactions', async (request) => {
    const { idempotencyKey, timeoutMs } = parametersOf(request, 'idempotencyKey', 'timeoutMs')
    if (!idempotencyKey) throw invalidArgument('', 'ask for /v1/transactions/{id}, or give ?idempotencyKey=')
    return statusOf(await ledgerOf(request).status({ idempotencyKey }, { timeoutMs }))
  })

  app.get<TransactionRoute>('/v1/transactions/:id', async (request) => {
    const { deadline, timeoutMs } = parametersOf(request, 'deadline', 'timeoutMs')
    return statusOf(
      await ledgerOf(request).status({ id: request.params.id, deadline, shard: shardOf(request) }, { timeoutMs }),
    )
  })

  app.get<TransactionRoute>('/v1/transactions/:id/proof', (request) =>
    ledgerOf(request).proof(request.params.id, parametersOf(request, 'sealed', 'timeoutMs')),
  )

  app.get('/v1/whoami', (request) => ledgerOf(request).whoami(parametersOf(request, 'timeoutMs')))
}
