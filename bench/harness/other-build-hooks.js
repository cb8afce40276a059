// Preloaded into the process that measures another build. Whatever the benchmark imports from outside its own folder
// then comes from that build's checkout, and so do the faulty clients, which speak their build's protocol.
import { register } from 'node:module'
import { pathToFileURL } from 'node:url'
import { isMainThread } from 'node:worker_threads'

const OURS = new URL('..', import.meta.url).href
const THEIRS = pathToFileURL(`${process.env.BENCH_CHECKOUT}/bench/`).href
const FAULTY = `${OURS}workloads/faulty.js`

function isTheirs(specifier, parentURL) {
  if (!specifier.startsWith('.')) return specifier.startsWith('@psephos/')
  const { href } = new URL(specifier, parentURL)
  return !href.startsWith(OURS) || href === FAULTY
}

export function resolve(specifier, context, next) {
  const { parentURL } = context
  const isMoved = parentURL?.startsWith(OURS) && isTheirs(specifier, parentURL)
  return next(specifier, isMoved ? { ...context, parentURL: THEIRS + parentURL.slice(OURS.length) } : context)
}

if (isMainThread) register(import.meta.url)
