const TONES: Record<string, string> = {
  pending: 'waiting',
  applicable: 'waiting',
  approved: 'waiting',
  proposed: 'waiting',
  committed: 'good',
  sealed: 'good',
  enacted: 'good',
  active: 'good',
  failed: 'warn',
  rejected: 'bad',
  dropped: 'bad',
  revoked: 'bad',
  'member removed': 'bad',
}

/** The state of a transaction, a proposal or a user, by the name that the SDK gives it. */
export function Badge({ state }: { state: string }) {
  return <span className={`badge ${TONES[state] ?? 'plain'}`}>{state}</span>
}
