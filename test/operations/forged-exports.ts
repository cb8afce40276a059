/** Exports as a shard's own members could forge them, with every record and checksum put right. */
import { createHash } from 'node:crypto'
import { Batch, decodeEnvelope, encodeEnvelope, hashGenesis, hashHeader, keyOf, sealedHeaderCodec } from '@psephos/core'
import { pathsOf } from '@psephos/node'
import { chunkCodec } from '@psephos/protocol'
import { loadKey } from 'psephos'

const parse = (text: string) =>
  text
    .trimEnd()
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line))

function stringify(lines: object[]): string {
  const text = lines.map((line) => `${JSON.stringify(line)}\n`).join('')
  return `${text}${JSON.stringify({ type: 'end', sha256: createHash('sha256').update(text).digest('hex') })}\n`
}

/** The later blocks are sealed again, by the sole member, whose folder this is. */
export async function withoutBlock(text: string, dropped: number, dir: string): Promise<string> {
  const key = await loadKey(pathsOf(dir).key)
  const [opening, ...lines] = parse(text)
  const network = hashGenesis(opening.genesis)
  const kept = [{ ...opening, until: opening.until - 1 }]
  let [head, header, isDropped] = [network, undefined, false]
  for (const line of lines) {
    if (line.type === 'seal') {
      const block = decodeEnvelope(sealedHeaderCodec, line.envelope)
      const { height, epoch, throughUs } = block.header
      if ((isDropped = height === dropped)) continue
      header = { ...block.header, height: height > dropped ? height - 1 : height, previous: head }
      const batch = new Batch(network, keyOf(key), epoch)
      const seal = [batch.add({ type: 'seal', height: header.height, head: (head = hashHeader(header)), throughUs })]
      batch.finish(await key.sign(batch.close()))
      line.envelope = encodeEnvelope(sealedHeaderCodec, { header, seal })
    }
    if (line.type === 'block') Object.assign(line, { hash: head, previous: header.previous })
    if (line.height) line.height = header.height
    if (!isDropped) kept.push(line)
  }
  return stringify(kept)
}

/** No hash covers a signature, so the chain's own seals still hold. */
export function withSpoiltWordOfHome(text: string, home: string): string {
  const lines = parse(text)
  const line = lines.findLast(({ type, envelope }) => type === 'evidence' && envelope.includes(`.${home}:`))
  const bundles = decodeEnvelope(chunkCodec, line.envelope)
  const { signature } = bundles.at(-1).certificate.foreign.word[0]
  signature.value = (signature.value[0] === 'A' ? 'B' : 'A') + signature.value.slice(1)
  line.envelope = encodeEnvelope(chunkCodec, bundles)
  return stringify(lines)
}
