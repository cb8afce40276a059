import { decodeValue, encodeValue, type Hex } from '@psephos/core'
import { API_PATH, type Answers } from '@psephos/node/explorer-api'
import { QueryClient, useQuery, type UseQueryResult } from '@tanstack/react-query'

/** In this tab's own storage, not in a cookie, which the browser would send to every port of the host. */
const TOKEN = 'psephos.session'
const PATIENCE_MS = 10_000

export const LIVE = { everyMs: 1000 }

export const answers = new QueryClient({
  // A node on this machine can be reached with no network.
  defaultOptions: { queries: { retry: false, networkMode: 'always', gcTime: 30_000 } },
})

export type Question = Record<string, string | undefined>

export async function ask<Name extends keyof Answers>(name: Name, question: Question = {}): Promise<Answers[Name]> {
  const token = sessionStorage.getItem(TOKEN)
  const response = await fetch(`${API_PATH}/${name}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
    body: JSON.stringify(question),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => {
    throw new Error('This node does not answer.')
  })
  if (response.ok) return response.json()
  if (response.status === 401) await setSession(undefined)
  const { message } = await response.json().catch(() => ({ message: response.statusText }))
  throw new Error(`This node answered: ${message}.`)
}

export async function setSession(token: Hex | undefined): Promise<void> {
  if (token) sessionStorage.setItem(TOKEN, token)
  else sessionStorage.removeItem(TOKEN)
  answers.setQueryData(['admission', {}], await ask('admission'))
  answers.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== 'admission' })
}

export interface ReadOptions<T> {
  /** How often to ask again while the tab is visible. */
  everyMs?: number | ((answer: T | undefined) => number | false)
  enabled?: boolean
}

function useAnswer<T>(key: unknown[], get: () => Promise<T>, { everyMs, enabled }: ReadOptions<T>): UseQueryResult<T> {
  return useQuery({
    queryKey: key,
    queryFn: get,
    enabled,
    refetchInterval: ({ state }) => (typeof everyMs === 'function' ? everyMs(state.data) : (everyMs ?? false)),
  })
}

export function useRead<Name extends keyof Answers>(
  name: Name,
  question: Question = {},
  options: ReadOptions<Answers[Name]> = {},
): UseQueryResult<Answers[Name]> {
  return useAnswer([name, question], () => ask(name, question), options)
}

/** Runs a contract's query on this node's present state. Null stands for undefined. */
export async function query<T>(contract: string, method: string, args: unknown): Promise<T | null> {
  const outcome = await ask('query', { contract, method, args: encodeValue(args) })
  if (outcome.type === 'returned') return (decodeValue(outcome.results[0]!) as T | undefined) ?? null
  throw new Error('message' in outcome ? outcome.message : 'The query gave no result.')
}

export function useContractQuery<T>(
  contract: string,
  method: string,
  args: object,
  options: ReadOptions<T | null> = {},
): UseQueryResult<T | null> {
  return useAnswer([contract, method, encodeValue(args)], () => query<T>(contract, method, args), options)
}
