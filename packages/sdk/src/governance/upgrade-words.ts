import type { UpgradeProgress } from './contracts.js'

export const counted = (count: number): string => count.toLocaleString('en-US')

/** For the shell and the explorer. */
export function describeUpgrade({ contract, table, stage, rows, total }: UpgradeProgress): string {
  const doing = {
    checking: 'checking rows for an approved upgrade, while the old code is live',
    rewriting: 'rewriting rows, which are already read in their new shape',
    clearing: 'clearing an old index',
  }[stage]
  // Rows may have been added since they were counted.
  const far =
    rows === undefined ? '' : `: ${counted(rows)}${total ? ` of ${counted(Math.max(total, rows))}` : ' so far'}`
  return `${contract}${table ? `.${table}` : ''}: ${doing}${far}`
}
