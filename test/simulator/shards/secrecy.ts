import { digestOfAll, isSpanning, openingsOf, type Bundle } from '@psephos/core'
import { Violation } from '../checks/violation.js'
import type { Cluster } from '../cluster.js'
import type { Host } from '../world/network.js'
import type { Consortium } from './consortium.js'

/** No hash or signature holds a tilde. */
const MARK = /~mum-([a-z]+)/g

/** A text that only the nodes of these shards may see. */
export function markFor(...shards: Cluster[]): string {
  return `~mum-${shards.map(({ genesis }) => genesis.name).join('')}`
}

function leakIn(text: string, { genesis }: Cluster): string | undefined {
  if (!text.includes('~mum-')) return undefined
  return [...text.matchAll(MARK)].find(([, shards]) => !shards!.includes(genesis.name))?.[0]
}

/** No correct node or application sends a node another shard's secret. No shard tells a second of a third's members. */
export function watchBorders(consortium: Consortium): void {
  for (const shard of consortium.shards) {
    const isCorrect = (host: Host) => [...shard.correctNodes, ...shard.users].some((one) => one.host === host)
    shard.eavesdroppers.push((frame, from, to) => {
      if (!to.key) return
      const theirs = consortium.shardOf(to)
      const thirds = theirs === shard ? [] : consortium.othersThan(shard).filter((one) => one !== theirs)
      const leak =
        leakIn(frame, theirs) ?? thirds.flatMap(({ nodeKeys }) => [...nodeKeys]).find((key) => frame.includes(key))
      if (leak && isCorrect(from))
        throw new Violation('secrecy', `${from.name} showed ${leak} to ${to.name}: ${frame.slice(0, 400)}`)
    })
  }
}

export function checkDisks(shard: Cluster): void {
  for (const { host, drive } of shard.correctNodes) {
    for (const [key, value] of drive.rows) {
      const leak = leakIn(key, shard) ?? leakIn(value, shard)
      if (leak) throw new Violation('secrecy', `${host.name} stores ${leak} in ${key}`)
    }
  }
}

/** Other shards see a part's digest. One that guessed its calls and effects must still lack the nonce to test that. */
export function checkSalted({ attempt, effects, certificate }: Bundle): void {
  if (!isSpanning(certificate.attempt)) return
  const intents = attempt.intents.map((signed) => ({ ...signed, intent: { ...signed.intent, nonce: 'a guess' } }))
  if (digestOfAll(openingsOf({ attempt: { ...attempt, intents }, effects })) === certificate.digest)
    throw new Violation('secrecy', `the digest of ${certificate.attempt} can be worked out without its nonce`)
}
