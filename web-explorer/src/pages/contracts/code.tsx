import type { Manifest } from '@psephos/core'
import { structuredPatch } from 'diff'
import { useMemo } from 'react'
import { Link } from 'wouter'
import { ONCE, useContractQuery, useRead } from '../../node/ask.js'
import { isHash, to } from '../../node/links.js'
import { Banner, Card, Empty, Loaded, Missing, Title } from '../../widgets/page.js'
import { Id, Text } from '../../widgets/text.js'

/** Comparing two long files that share nothing takes time that grows with the square of their length. */
const DIFF_MS = 500
const SHOWN_LINES = 5000

interface Line {
  /** A line's number; or in a comparison, `+`, `-`, a space, or `⋯` between two passages. */
  margin: string
  text: string
}

const LOOKS: Record<string, string> = { '+': 'added', '-': 'removed' }
const linesOf = (text: string): string[] => text.replace(/\r?\n$/, '').split(/\r?\n/)

function File({ name, lines, open }: { name: string; lines: Line[]; open: boolean }) {
  const rest = lines.slice(SHOWN_LINES).map(({ margin, text }) => `${LOOKS[margin] ? margin : ' '} ${text}`)
  return (
    <details className="file" open={open}>
      <summary>
        <Text limit={Infinity}>{name}</Text>
      </summary>
      <div className="source">
        {lines.slice(0, SHOWN_LINES).map(({ margin, text }, at) => (
          <div key={at} className={LOOKS[margin]} data-margin={margin}>
            <span>
              <Text>{text}</Text>
            </span>
          </div>
        ))}
        {rest.length > 0 && <Text>{rest.join('\n')}</Text>}
      </div>
    </details>
  )
}

/** Whoever uploads code attaches what files they like. So it is said first whether they are its source. */
function Rebuilt({ code }: { code: string }) {
  const { data: rebuild, error } = useRead('rebuild', { code }, ONCE)
  if (rebuild === null) return null
  if (rebuild?.holds) {
    return (
      <p className="body good">
        This node rebuilt the source, from <Text>{rebuild.entry}</Text>: it builds to this code.
      </p>
    )
  }
  if (!rebuild && !error) return <p className="body muted">Not checked yet: this node is rebuilding the source.</p>
  return (
    <div className="body">
      <Banner tone="bad">
        <strong>Do not rely on these files.</strong>{' '}
        <Text>{rebuild ? rebuild.problem : `They could not be checked. ${error!.message}`}</Text>
      </Banner>
    </div>
  )
}

export function Sources({ code }: { code: string }) {
  return (
    <Card title="Source">
      <Loaded read={useRead('sources', { code }, ONCE)}>
        {(sources) => {
          const files = Object.entries(sources ?? {})
          if (files.length === 0)
            return (
              <Empty>
                {sources ? 'It was uploaded without its source.' : 'No code with this hash has been uploaded.'}
              </Empty>
            )
          return (
            <>
              <Rebuilt code={code} />
              {files.map(([name, text]) => (
                <File
                  key={name}
                  name={name}
                  open={files.length <= 3}
                  lines={linesOf(text).map((text, at) => ({ margin: `${at + 1}`, text }))}
                />
              ))}
            </>
          )
        }}
      </Loaded>
    </Card>
  )
}

function compare(before = '', after = ''): Line[] {
  const hunks = structuredPatch('', '', before, after, '', '', { timeout: DIFF_MS })?.hunks ?? [
    { lines: [...linesOf(before).map((line) => `-${line}`), ...linesOf(after).map((line) => `+${line}`)] },
  ]
  return hunks.flatMap(({ lines }, at) => [
    ...(at > 0 ? [{ margin: '⋯', text: '' }] : []),
    ...lines
      .filter((line) => line[0] !== '\\')
      .map((line) => ({ margin: line[0]!, text: line.slice(1).replace(/\r$/, '') })),
  ])
}

/** How the source of `code` differs from that of the code before it. */
export function SourceChanges({ code, before: replaced }: { code: string; before: string }) {
  const read = useRead('sources', { code }, ONCE)
  const { data: after } = read
  const { data: before } = useRead('sources', { code: replaced }, ONCE)
  const { data: baseline } = useRead('rebuild', { code: replaced }, ONCE)
  const files = useMemo(() => {
    if (!before || !after) return undefined
    const [old, next] = [new Map(Object.entries(before)), new Map(Object.entries(after))]
    const names = [...new Set([...old.keys(), ...next.keys()])].filter((name) => old.get(name) !== next.get(name))
    return names.map((name) => ({ name, lines: compare(old.get(name), next.get(name)) }))
  }, [before, after])
  return (
    <Card title="Changes to the source">
      <Rebuilt code={code} />
      <Loaded read={read}>{() => files?.map((file) => <File key={file.name} open {...file} />)}</Loaded>
      {files?.length === 0 && <Empty>The files are the same, and yet the code differs.</Empty>}
      {baseline?.holds === false && (
        <p className="note">
          The files on the other side of this comparison are not shown to be the source of the code that it replaces. So
          read <Link href={to.code(code)}>the whole source</Link>.
        </p>
      )}
    </Card>
  )
}

export function useManifestOf(code: string): Manifest | undefined {
  return useContractQuery<Manifest>('_registry', 'inspect', { code }, ONCE).data ?? undefined
}

function Code({ code }: { code: string }) {
  const manifest = useManifestOf(code)
  return (
    <>
      <Title name={manifest ? `${manifest.name}, version ${manifest.version}` : 'Code'} within={['Code', '/contracts']}>
        <Id full>{code}</Id>
      </Title>
      <Sources code={code} />
    </>
  )
}

export function CodePage({ code }: { code: string }) {
  return isHash(code) ? (
    <Code code={code} />
  ) : (
    <Missing title="That is not a code hash">A hash is 64 hex digits.</Missing>
  )
}
