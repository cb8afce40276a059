import type { UpgradeProgress } from '@psephos/sdk'
import { describeUpgrade } from '@psephos/sdk/governance/upgrade-words'
import { useContractQuery } from '../../node/ask.js'
import { Banner } from '../../widgets/page.js'

/** How far the upgrade of a contract's tables has come, by the contract or by the proposal that waits for it. */
export function Upgrades({ of }: { of: Partial<Pick<UpgradeProgress, 'contract' | 'proposal'>> }) {
  const { data } = useContractQuery<UpgradeProgress[]>('_ledger', 'upgrades', {})
  return data
    ?.filter(({ contract, proposal }) => (of.contract ? contract === of.contract : proposal === of.proposal))
    .map((upgrade) => (
      <Banner key={upgrade.contract} tone="waiting">
        {describeUpgrade(upgrade)}
      </Banner>
    ))
}
