import { isIP } from 'node:net'
import { InvalidValue, parseExactJson } from '@psephos/core'
import { checkShape, FileError, readJsonFile, stamp, writeJsonFile } from '@psephos/sdk/files'
import { addressSchema } from '@psephos/sdk/profile'
import * as v from 'valibot'
import { knownFields } from '../names/fields.js'
import { isMisspelling } from '../names/nearest.js'
import { pathsOf } from './paths.js'

const whole = v.pipe(v.number(), v.integer('expected a whole number'), v.minValue(0))
const listenAddress = v.pipe(
  v.string(),
  v.regex(/^\/ip[46]\/[\da-fA-F.:]+\/tcp\/\d{1,5}$/, 'expected an address such as /ip4/0.0.0.0/tcp/7400'),
)

/** libp2p does without the second on a machine that has no IPv6. */
export const everyInterface = (port: number | string): string[] => [`/ip4/0.0.0.0/tcp/${port}`, `/ip6/::/tcp/${port}`]

function isAddressOrRange(text: string): boolean {
  const [, address = '', bits = '1'] = /^([^/%]+)(?:\/([1-9]\d*))?$/.exec(text) ?? []
  return isIP(address) > 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128)
}
const proxy = v.pipe(v.string(), v.check(isAddressOrRange, 'expected an IP address, or a range such as 10.0.0.0/8'))

/** Pages link to it, so it can be no script, and carries no password. */
const explorerAddress = v.pipe(
  v.string(),
  v.regex(/^https?:\/\/[^\s@?#\\/]+(\/[^\s?#]*)?$/i, 'expected an address such as https://ledger.example.com/bonds'),
  v.url('expected an address such as https://ledger.example.com/bonds'),
  v.transform((address) => address.replace(/\/$/, '')),
)

const rate = v.optional(
  v.pipe(v.number(), v.minValue(0.001, 'expected at least 0.001'), v.maxValue(1e6, 'expected at most 1,000,000')),
)
const quota = v.pipe(
  knownFields({ transactionsPerSecond: rate, readsPerSecond: rate }),
  v.check((rates) => Object.keys(rates).length > 0, 'give transactionsPerSecond, readsPerSecond or both'),
)
const quotaSubject = v.pipe(
  v.string(),
  v.regex(
    /^(\*@\*|\*|((\*|[a-z0-9._+-]+)@)?[a-z0-9._-]+)$/,
    'expected a user (alice@acme, *@acme, *@*) or a member (acme, *), in lower case',
  ),
)

const fields = {
  listen: v.optional(v.array(listenAddress), everyInterface(7400)),
  /** Where this node reaches a member, by name or as `shard/member`, in place of the addresses on the ledger. */
  dial: v.optional(v.record(v.string(), v.array(addressSchema)), {}),
  httpHost: v.optional(v.pipe(v.string(), v.ip('expected an IP address, such as 127.0.0.1')), '127.0.0.1'),
  httpPort: v.optional(v.pipe(whole, v.maxValue(65535)), 7480),
  /** The DNS names by which HTTP clients may call this node. */
  httpNames: v.optional(v.array(v.pipe(v.string(), v.toLowerCase())), []),
  /** The proxies whose `X-Forwarded-For` says who the client is. */
  trustedProxies: v.optional(v.array(proxy), []),
  /** A reverse proxy can look just like a browser on this machine, so only `psephos dev` trusts those by default. */
  explorerSignIn: v.optional(v.picklist(['always', 'unless-local']), 'always'),
  /** By shard, where people reach the explorers of this member's other nodes. */
  explorers: v.optional(v.record(v.string(), explorerAddress), {}),
  /** PEM files, relative to the folder. */
  tlsCertificate: v.optional(v.string()),
  tlsKey: v.optional(v.string()),
  /** Modules that export `defineVoter(…)`, relative to the folder. */
  voters: v.optional(v.array(v.string()), []),
  /** docs/quotas.md explains them. With none, callers get fair shares of a node that is busy. */
  quotas: v.optional(v.record(quotaSubject, quota), {}),
  /** Contracts, policies, users and members that this member's controls name before the ledger has them. */
  inAdvance: v.optional(v.array(v.string()), []),
  /** How a new node gets a long ledger: its present state, or every block that the members still have. */
  joinBy: v.optional(v.picklist(['snapshot', 'blocks']), 'snapshot'),
  signatureThread: v.optional(v.picklist(['on', 'off']), 'off'),
  minFreeDiskMb: v.optional(whole, 512),
  logLevel: v.optional(v.picklist(['debug', 'info', 'warn', 'error']), 'info'),
}

const fileSchema = knownFields({ ...stamp('psephos-node'), ...fields })

export type NodeConfig = v.InferOutput<v.ObjectSchema<typeof fields, undefined>>

/** `httpPort` is overridden by `PSEPHOS_HTTP_PORT`. */
function variableOf(field: string): string {
  return `PSEPHOS_${field.replace(/[A-Z]/g, '_$&').toUpperCase()}`
}

/** The environment is shared with other programs, so only what looks meant for a field is refused. */
function refuseMisspeltVariables(environment: NodeJS.ProcessEnv): void {
  const known = Object.keys(fields).map(variableOf)
  const bare = (variable: string): string => variable.slice('PSEPHOS_'.length)
  for (const given of Object.keys(environment).filter((name) => /^PSEPHOS_/i.test(name) && !known.includes(name))) {
    const meant = known.find((variable) => isMisspelling(bare(given), bare(variable)))
    if (meant) throw new FileError(`no variable is named ${given}; the nearest is ${meant}`)
  }
}

/** A list is separated by commas, and a record is JSON. Text that is neither is left for the schema to refuse. */
function fromText(type: string, text: string, variable: string): unknown {
  if (type === 'array') return text.split(',').flatMap((item) => item.trim() || [])
  if (type !== 'number' && type !== 'record') return text
  try {
    return parseExactJson(text)
  } catch (error) {
    if (error instanceof InvalidValue) throw new FileError(`${variable}: ${error.message}`)
    return text
  }
}

export async function readConfig(dir: string, environment: NodeJS.ProcessEnv): Promise<NodeConfig> {
  const path = pathsOf(dir).config
  const config = await readJsonFile(path, fileSchema, "give a node's folder with --dir, or run `psephos node init`")
  refuseMisspeltVariables(environment)
  for (const [field, schema] of Object.entries(fields)) {
    const text = environment[variableOf(field)]
    if (text === undefined || text === '') continue
    Object.assign(config, {
      [field]: checkShape(schema, fromText(schema.wrapped.type, text, variableOf(field)), variableOf(field)),
    })
  }
  const paired = v.check<NodeConfig, string>(
    ({ tlsCertificate, tlsKey }) => (tlsCertificate === undefined) === (tlsKey === undefined),
    'give both tlsCertificate and tlsKey, or neither',
  )
  return checkShape(v.pipe(v.any(), paired), config, path)
}

/** Writes every setting, defaults too, so that an operator sees what there is to change. */
export function writeConfig(dir: string, config: Partial<NodeConfig>): Promise<void> {
  const path = pathsOf(dir).config
  const checked = checkShape(fileSchema, { format: 'psephos-node', version: 1, ...config }, path)
  return writeJsonFile(path, checked, { replace: true })
}
