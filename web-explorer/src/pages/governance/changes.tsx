/** What a proposal asks for, and what its trial run did. */
import { deploymentsIn, inPlainWords, standingOfPreview, type Deployed } from '@psephos/sdk/governance/plain-words'
import { decodeDetails, isOpen, type StoredDetails, type StoredStatus } from '@psephos/sdk/governance/proposal'
import { useRead } from '../../node/ask.js'
import { to } from '../../node/links.js'
import { useReader } from '../../node/reader.js'
import { Banner, Card, Facts } from '../../widgets/page.js'
import { Id, Text } from '../../widgets/text.js'
import { RowLink } from '../../widgets/value.js'
import { SourceChanges, Sources, useManifestOf } from '../contracts/code.js'
import { Calls, Events } from '../transaction/calls.js'
import { Differences } from '../transaction/effects.js'

interface Props {
  status: StoredStatus
  details: StoredDetails
}

export function InPlainWords({ status: { caller }, details }: Props) {
  const { changes, warnings } = inPlainWords({ caller, ...decodeDetails(details) })
  return (
    <>
      {warnings.map((warning, at) => (
        <Banner key={at} tone="warn">
          <strong>{warning}</strong>
        </Banner>
      ))}
      {changes.length > 0 && (
        <Card title="What it asks">
          {changes.map((change, at) => (
            <p key={at} className="body">
              <Text>{change}</Text>
            </p>
          ))}
        </Card>
      )}
    </>
  )
}

function Deployment({ code, deployed, open }: { code: string; deployed: Deployed | undefined; open: boolean }) {
  const manifest = useManifestOf(code)
  const live = useRead('contracts').data?.find(({ name }) => name === manifest?.name)
  if (!manifest) return null
  // A preview that was cut short does not say. While the proposal is open, it would replace what is live.
  const before = deployed?.replaces ?? (open ? live : undefined)
  const replaces = before?.code === code ? undefined : before
  return (
    <>
      <Card title={`Deploys ${manifest.name}`}>
        <Facts
          facts={{
            Version: replaces ? `${manifest.version}, in place of ${replaces.version}` : manifest.version,
            Code: <Id href={to.code(code)}>{code}</Id>,
          }}
        />
      </Card>
      {replaces ? <SourceChanges code={code} before={replaces.code} /> : <Sources code={code} />}
    </>
  )
}

export function Changes({ status, details }: Props) {
  const { seesAll } = useReader()
  const { calls, preview } = details
  const decoded = decodeDetails(details)
  const open = isOpen(status)
  const codes = decoded.calls.flatMap(({ contract, method, args }) =>
    contract === '_registry' && method === 'deploy' ? (args as { codes: string[] }).codes : [],
  )
  const rows = preview.writes.map(({ contract, table, key, before = null, after = null, added }) => ({
    row: <RowLink contract={contract} table={table} keyText={key} />,
    before,
    after,
    added: added?.toString(),
  }))
  const [change, emit] = open
    ? ['would change', 'would emit']
    : status.state === 'enacted'
      ? ['was to change', 'was to emit']
      : ['would have changed', 'would have emitted']
  const standing = standingOfPreview(status)
  // Code and the membership are kept in no contract's rows.
  const isInWords = inPlainWords({ caller: status.caller, ...decoded }).changes.length > 0
  return (
    <>
      <Calls calls={calls} />
      {seesAll &&
        [...new Set(codes)].map((code) => (
          <Deployment
            key={code}
            code={code}
            open={open}
            deployed={deploymentsIn(decoded.preview).find((one) => one.code === code)}
          />
        ))}
      {seesAll && (rows.length > 0 || !isInWords) && (
        <Card title={`What it ${change}`}>
          <p className="body">{standing}</p>
          <Differences rows={rows} empty={preview.truncated ? 'Too much to list.' : 'No row of any table.'} />
        </Card>
      )}
      <Events events={preview.events} title={`Events that it ${emit}`} note={standing} />
      {preview.truncated && <Banner tone="warn">Its trial run did more than a proposal can list.</Banner>}
    </>
  )
}
