import { own } from '@psephos/core'
import { rebuild, type Built } from '@psephos/sandbox'
import type { Artifact, Ledger } from '@psephos/sdk'
import { deploymentsIn } from '@psephos/sdk/governance/plain-words'
import { structuredPatch } from 'diff'
import { defineCommand } from '../../frame/command.js'
import { connectionOptions, withLedger, type ConnectionOptions } from '../../frame/connection.js'
import { candidateArguments, candidatesOf, deployedCodes, type CandidateOptions } from '../../governance/artifacts.js'

const PATCH_MS = 5000

function patchOf(before: Artifact['sources'], after: Artifact['sources']): string[] {
  return Object.keys({ ...before, ...after })
    .sort()
    .flatMap((file) => {
      const patch = structuredPatch(file, file, own(before, file) ?? '', own(after, file) ?? '', '', '', {
        context: 3,
        timeout: PATCH_MS,
      })
      if (!patch) return `${file} differs too much to show`
      const hunks = patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
        `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
        ...lines,
      ])
      return hunks.length > 0 ? [`--- deployed/${file}`, `+++ new/${file}`, ...hunks] : []
    })
}

/** What each name had before a proposal. Once that has been enacted, it is no longer what is live. */
async function codesBefore(ledger: Ledger, proposal: string | undefined): Promise<Map<string, string | undefined>> {
  const replaced = proposal ? deploymentsIn((await ledger.proposals.get(proposal)).preview) : []
  const known = new Map<string, string | undefined>(await deployedCodes(ledger))
  for (const { name, replaces } of replaced) if (replaces) known.set(name, replaces.code)
  return known
}

async function verdictOn({ artifact }: Built): Promise<string> {
  const rebuilt = await rebuild(artifact).catch(({ message }: Error) => ({ holds: false, problem: message }) as const)
  return rebuilt.holds
    ? 'The attached source builds to this code.'
    : `Warning: do not rely on these files. ${rebuilt.problem}`
}

async function compare(ledger: Ledger, { manifest: { name }, code, artifact }: Built, deployed: string | undefined) {
  const before = deployed && deployed !== code ? (await ledger.contracts.artifact(deployed)).sources : {}
  const patch = deployed === code ? [] : patchOf(before, artifact.sources)
  const changed = `${deployed ?? 'not deployed'} -> ${code}`
  const unexplained =
    patch.length === 0 ? ', with the same sources: a package that it imports, or the build, differs' : ''
  return { name, deployed, code, summary: deployed === code ? 'unchanged' : changed + unexplained, patch }
}

export default defineCommand<ConnectionOptions & CandidateOptions, [files: string[]]>({
  example: 'psephos contract diff contracts/token.ts --as officer-1',
  configure: (command) => connectionOptions(candidateArguments(command, 'compare')),
  async run(output, options, files) {
    const { proposal } = options
    const candidatesIn = await candidatesOf(files, options)
    const compareAll = async (ledger: Ledger) => {
      const deployed = await codesBefore(ledger, proposal)
      const changes = []
      for (const candidate of await candidatesIn(ledger)) {
        const rebuilt = proposal && (await verdictOn(candidate))
        changes.push({ ...(await compare(ledger, candidate, deployed.get(candidate.manifest.name))), rebuilt })
      }
      return changes
    }
    const changes = await withLedger(options, compareAll, 'auditor')
    const lines = changes.flatMap(({ name, summary, rebuilt, patch }) => [
      `${name}: ${summary}`,
      ...(rebuilt ? [rebuilt] : []),
      ...patch,
    ])
    output.result(
      changes,
      lines.map((line) => line.replaceAll('\t', '  ')),
    )
  },
})
