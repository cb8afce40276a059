import { useMemo, useState, type FormEvent } from 'react'
import { isHash } from '../../node/links.js'
import { inShard, useShards } from '../../node/shards.js'
import { checkProof, isShortOfVotes, type OpenedProof } from '../../trust/checks.js'
import { useNetwork } from '../../trust/network.js'
import { CheckResult } from '../../trust/check-result.js'
import { Votes } from '../../votes/ballot.js'
import { CertificateCard } from '../../votes/certificate.js'
import { Icon } from '../../widgets/icon.js'
import { Card, Facts, Problem, Title } from '../../widgets/page.js'
import { counted, Id, Text, whole } from '../../widgets/text.js'
import { utc } from '../../widgets/time.js'
import { TransactionLink } from '../../widgets/transactions.js'
import { claimOfCommit } from '../transaction/claim.js'
import { Calls, Events, eventsIn } from '../transaction/calls.js'
import { Ending } from '../transaction/ending.js'
import { DisclosedCalls, Span } from '../transaction/span.js'

/** Room for the largest transaction, however it is escaped. */
const PROOF_MIB = 64

function Trust() {
  const { pinned, genesisHash, pin } = useNetwork()
  const [problem, setProblem] = useState<Error>()
  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault()
    const typed = (new FormData(event.currentTarget).get('hash') as string).trim().toLowerCase()
    setProblem(isHash(typed) ? undefined : new Error('A genesis hash is 64 hex digits'))
    if (isHash(typed)) pin(typed)
  }
  return (
    <Card title="What this browser trusts" aside={pinned && <button onClick={() => pin(undefined)}>Unpin</button>}>
      <Facts
        facts={{ Genesis: <Id full>{pinned ?? genesisHash}</Id>, Source: pinned ? 'Pinned by you' : 'This node' }}
      />
      {!pinned && (
        <form onSubmit={submit} className="fields">
          <label>
            Pin the genesis hash from your own records
            <input name="hash" autoComplete="off" spellCheck={false} />
          </label>
          <div className="actions">
            <button>Pin</button>
          </div>
        </form>
      )}
      {problem && <Problem error={problem} />}
    </Card>
  )
}

function Part({ part: { receipt, evidence, ballot, span } }: { part: OpenedProof }) {
  const { genesisHash } = useNetwork()
  const { nameOf } = useShards()
  const shard = span.length > 0 ? nameOf(receipt.genesisHash) : undefined
  const of = { shard, isForeign: shard !== undefined && receipt.genesisHash !== genesisHash }
  return (
    <>
      <Votes ballot={ballot} {...of} />
      <Calls calls={evidence.receipt.intent.calls} outcome={evidence.receipt.opening.outcome} {...of} />
      <Events events={eventsIn(evidence)} title={inShard('Events', shard)} isForeign={of.isForeign} />
    </>
  )
}

function Proven({
  proof: { receipt, intent, span, parts, ballot, inclusion },
}: {
  proof: OpenedProof & { parts: OpenedProof[] }
}) {
  const withheld = parts.flatMap(({ evidence }) => evidence.events).filter(({ type }) => type !== 'shown').length
  const proven = parts.map((part) => part.receipt.genesisHash)
  return (
    <div className="columns">
      <div className="stack">
        {span.length > 0 && <Span id={receipt.id} span={span} intent={intent} proven={proven} />}
        {parts.map((part, at) => (
          <Part key={at} part={part} />
        ))}
        <DisclosedCalls intent={intent} proven={proven} />
      </div>
      <div className="stack">
        <Card title="Transaction">
          <Facts
            facts={{
              Id: <TransactionLink id={receipt.id} />,
              'Caller’s key': <Id>{receipt.callerKey}</Id>,
              Time: utc(receipt.time),
              Withheld: withheld > 0 && counted(withheld, 'event'),
            }}
          />
        </Card>
        <CertificateCard ballot={ballot} inclusion={inclusion} />
      </div>
    </div>
  )
}

const ENDINGS = { returned: 'committed', failed: 'failed', proposed: 'was parked as a proposal' }

export function VerifyPage() {
  const network = useNetwork()
  const [given, setGiven] = useState<{ name: string; text: string | undefined }>()
  const check = useMemo(() => {
    if (given?.text !== undefined) return checkProof(given.text, network)
    return given && ({ holds: false, problem: `A proof is at most ${PROOF_MIB} MiB` } as const)
  }, [given, network])
  async function read(input: HTMLInputElement): Promise<void> {
    const file = input.files?.[0]
    if (file) setGiven({ name: file.name, text: file.size > PROOF_MIB * 2 ** 20 ? undefined : await file.text() })
    // Or choosing the same file again, once it is mended, would do nothing.
    input.value = ''
  }
  const proof = check?.holds ? check.value : undefined
  return (
    <>
      <Title name="Verify a proof">The file is checked in this browser, and is sent nowhere.</Title>
      <div className="columns level">
        <label className="drop">
          <input type="file" aria-label="Proof file" onChange={({ target }) => void read(target)} />
          <Icon name="shield" />
          <strong>
            {given ? <Text limit={Infinity}>{given.name}</Text> : 'Drop a proof file here, or choose one'}
          </strong>
          <span className="muted">
            Proofs come from a transaction’s page, or from <code>ledger.proof(id)</code>.
          </span>
        </label>
        <Trust />
      </div>
      <div aria-live="polite" className="stack">
        {check?.holds && <Ending outcome={check.value.evidence.receipt.opening.outcome} />}
        {check && (
          <CheckResult check={check} lacksVotes={proof?.parts.some(isShortOfVotes)}>
            {proof && `This transaction ${ENDINGS[proof.receipt.outcome]}`}
            {proof?.receipt.height === undefined
              ? '. This proof shows no block. '
              : `, and is sealed in block ${whole(proof.receipt.height)}. `}
            {proof && `${claimOfCommit(proof, 'outcome')}.`}
            {proof &&
              proof.span.length > 0 &&
              ` It spans ${proof.span.length} shards, and the proof shows ${counted(proof.parts.length, 'part')}, each signed in its own shard.`}
          </CheckResult>
        )}
      </div>
      {check?.holds && <Proven proof={check.value} />}
    </>
  )
}
