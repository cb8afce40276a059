import { hashHex, type Hex } from '../crypto/hash.js'
import {
  encode,
  hex32,
  integer,
  list,
  literal,
  mapped,
  optional,
  record,
  text,
  tuple,
  type Infer,
} from '../encoding/codec.js'
import { checkFaults, faultsCodec, membersCodec } from '../quorum/committee.js'

const timingCodec = record({
  /** The span of time that one block covers. */
  windowMs: integer,
  /** How long after its end a window is closed. It exceeds clock skew + takeover + one recovery. */
  graceMs: integer,
  /** δ: how far ahead of a replica's time a timestamp may be. */
  aheadMs: integer,
  /** How long after its timestamp an attempt is left to its own driver. */
  takeoverMs: integer,
  /** How often an idle replica closes, reports and so gives its heartbeat. A multiple of the window. */
  idleMs: integer,
})
export type Timing = Infer<typeof timingCodec>

export const DEFAULT_TIMING: Timing = { windowMs: 250, graceMs: 750, aheadMs: 500, takeoverMs: 250, idleMs: 1000 }

const fieldsCodec = record({
  format: literal(1, 2),
  name: text(200),
  /** When the ledger begins. */
  timeMs: integer,
  timing: timingCodec,
  /** The committee of epoch 0. */
  members: membersCodec,
  /** The hash of `GenesisState`, which nodes hold and clients need not. */
  state: hex32,
  /** What that committee tolerates, from format 2. */
  faults: optional(faultsCodec),
})
export const genesisCodec = mapped(fieldsCodec, checkFaults, (genesis) => genesis)
/** What founds a network. It is small: a client fetches it from any node, and checks it against its hash. */
export type Genesis = Infer<typeof genesisCodec>

const genesisStateCodec = list(tuple(text(), text()))
/** The state keys and values that exist before the first block, sorted by key. */
export type GenesisState = Infer<typeof genesisStateCodec>

/** The network id. */
export function hashGenesis(genesis: Genesis): Hex {
  return hashHex(`genesis ${encode(genesisCodec, genesis)}`)
}

export function hashGenesisState(state: GenesisState): Hex {
  return hashHex(`genesis-state ${encode(genesisStateCodec, state)}`)
}
