import { hashHeader } from '@psephos/core'
import type { Proven } from '../trust/checks.js'
import { Card, Facts } from '../widgets/page.js'
import { BlockLink, counted, Id, Tags, whole } from '../widgets/text.js'

export function CertificateCard({ ballot, inclusion }: Pick<Proven, 'ballot' | 'inclusion'>) {
  const { path, digest, epoch, votes, isByHome } = ballot
  const header = inclusion?.block.header
  return (
    <Card title="Certificate">
      <Facts
        facts={{
          Decision: digest ? 'Commit' : 'Abort',
          Path: isByHome
            ? 'Its home shard decided'
            : path === 'fast'
              ? 'Fast: the votes alone decided'
              : 'Slow: a quorum logged the decision',
          'Signers shown': <Tags names={votes.filter(({ signed }) => signed).map(({ member }) => member)} />,
          Epoch: epoch,
          Digest: digest && <Id>{digest}</Id>,
          Block: header && (
            <>
              <BlockLink height={header.height} />, transaction {whole(inclusion.index + 1)} of {whole(header.size)}
            </>
          ),
          'Block hash': header && <Id>{hashHeader(header)}</Id>,
          'Merkle root': header && <Id>{header.root}</Id>,
          'Merkle path':
            inclusion &&
            (inclusion.path.length === 0 ? (
              'None: it is alone in its block'
            ) : (
              <details>
                <summary>{counted(inclusion.path.length, 'step')}</summary>
                {inclusion.path.map((step) => (
                  <div key={step}>
                    <Id>{step}</Id>
                  </div>
                ))}
              </details>
            )),
          Seal: inclusion && `${counted(inclusion.block.seal.length, 'signature')} shown`,
        }}
      />
    </Card>
  )
}
