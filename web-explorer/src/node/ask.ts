import { decodeValue, encodeValue } from '@psephos/core'
import { API_PATH, type Answers } from '@psephos/node/explorer-api'
import { QueryClient, useQuery, type UseQueryResult } from '@tanstack/react-query'
import { BASE } from './address.js'
import * as session from './session.js'

const PATIENCE_MS = 10_000
const REFRESH_MS = 2000

export const LIVE = { everyMs: 1000 }
/** For what is named by its hash, and so is the same whenever it is found. */
export const ONCE = { everyMs: (answer: unknown) => !answer && REFRESH_MS }

export const answers = new QueryClient({
  // A node on this machine can be reached with no network.
  defaultOptions: { queries: { retry: false, networkMode: 'always', gcTime: 30_000 } },
})

/** The node has answered, and the answer is no. What it said before no longer stands. */
export class Refusal extends Error {}

export type Question = Record<string, string | undefined>

function post(name: string, question: Question, token?: string): Promise<Response> {
  return fetch(`${BASE}${API_PATH}/${name}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
    body: JSON.stringify(question),
    signal: AbortSignal.timeout(PATIENCE_MS),
    // A sign-out must arrive even if the tab is closed straight after it.
    keepalive: name === 'sign-out',
  }).catch(() => {
    throw new Error('This node does not answer.')
  })
}

export async function ask<Name extends keyof Answers>(name: Name, question: Question = {}): Promise<Answers[Name]> {
  if (name === 'admission') await session.deliverSignOuts(async (id) => (await post('sign-out', { session: id })).ok)
  const token = session.token()
  const response = await post(name, question, token)
  if (response.ok) return response.json()
  const { message, ended } = await response.json().catch(() => ({ message: response.statusText }))
  // A late answer to an earlier session says nothing about this one.
  if (response.status === 401 && token === session.token() && isAdmitted()) setSession(undefined, ended)
  // Those are what a proxy says of a node that is away.
  if ([502, 504].includes(response.status)) throw new Error('This node does not answer.')
  const isPassing = response.status === 429 || response.status >= 500
  throw new (isPassing ? Error : Refusal)(`This node answered: ${message}.`)
}

/** Why this tab's last session ended, unless its user ended it here. */
let ending: string | undefined
export const lastEnding = (): string | undefined => ending

function isAdmitted(): boolean {
  return answers.getQueryData<Answers['admission']>(['admission', {}])?.admitted === true
}

/** Clears the screen and every answer at once, with no word from the node, and then asks it who may read. */
export function setSession(token: string | undefined, whyEnded?: string): void {
  ending = whyEnded
  session.replace(token)
  answers.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== 'admission' })
  void answers.resetQueries({ queryKey: ['admission'] })
}

session.onSignOutElsewhere(() => setSession(undefined, 'You signed out in another tab.'))

export interface ReadOptions<T> {
  /** How often to ask again while the tab is visible. Only an answer that can never change may give false. */
  everyMs?: number | ((answer: T | undefined) => number | false)
  enabled?: boolean
}

function useAnswer<T>(key: unknown[], get: () => Promise<T>, { everyMs, enabled }: ReadOptions<T>): UseQueryResult<T> {
  return useQuery({
    queryKey: key,
    queryFn: get,
    enabled,
    refetchInterval: ({ state }) => (typeof everyMs === 'function' ? everyMs(state.data) : (everyMs ?? REFRESH_MS)),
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
  throw new Refusal('message' in outcome ? outcome.message : 'The query gave no result.')
}

export function useContractQuery<T>(
  contract: string,
  method: string,
  args: object,
  options: ReadOptions<T | null> = {},
): UseQueryResult<T | null> {
  return useAnswer([contract, method, encodeValue(args)], () => query<T>(contract, method, args), options)
}
