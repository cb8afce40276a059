import type { Certificate } from '@psephos/core'
import type { Link } from '../host.js'
import type { Awaited } from '../state/scheduler.js'
import type { AttemptRecord, Role } from './record.js'

/** What a part of this layer has to tell those above it. The replica passes each on at once. */
export type VotingEvent =
  | Awaited
  | { type: 'voted' | 'decided'; record: AttemptRecord }
  | { type: 'conditionsMet' | 'conditionFailed'; record: AttemptRecord }
  /** A certificate has come, and has yet to take effect. */
  | { type: 'certified'; certificate: Certificate }
  | { type: 'voteSent'; record: AttemptRecord; link: Link; role: Role }
  /** A member has asked about something that is sealed here. */
  | { type: 'peerBehind'; link: Link }
