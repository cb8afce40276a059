import { codec, decodeEnvelope, type Epochs, sealedHeaderCodec, type Genesis, type Hex } from '@psephos/core'
import type { Status } from '@psephos/node/explorer-api'
import { createContext, use, useEffect, useMemo, type ReactNode } from 'react'
import { answers, LIVE, useRead } from '../node/ask.js'
import { useStored } from '../node/stored.js'
import { Loaded } from '../widgets/page.js'
import { epochsOf } from './span.js'

const PIN = 'psephos.genesis'

export interface Network {
  genesis: Genesis
  /** Computed here, from the genesis that the node serves. */
  genesisHash: Hex
  /** Each committee, checked here against the one before. */
  epochs: Epochs
  version: string
  /** The genesis hash that the reader has given this browser, if any. */
  pinned: Hex | undefined
  pin(genesisHash: Hex | undefined): void
}

const NetworkContext = createContext<Network>(undefined as never)

export const useNetwork = (): Network => use(NetworkContext)

export function useStatus(): Status | undefined {
  return useRead('status').data
}

export function NetworkProvider({ children }: { children: ReactNode }) {
  const read = useRead('network', {}, { everyMs: (answer) => !answer && 1000 })
  const status = useRead('status', {}, LIVE)
  const [pinned, pin] = useStored(PIN)

  // A node that comes back may have been founded anew, and a new epoch has a new committee.
  const { isError } = status
  const epoch = status.data?.epoch
  useEffect(() => {
    if (!isError) void answers.refetchQueries({ type: 'active' }, { cancelRefetch: false })
  }, [isError, epoch])

  const network = useMemo((): Network | undefined => {
    if (!read.data) return undefined
    const { genesis, changes, version } = read.data
    const epochs = epochsOf(genesis, decodeEnvelope(codec.list(sealedHeaderCodec), changes))
    return { genesis, genesisHash: epochs.verifier.network, epochs, version, pinned, pin }
  }, [read.data, pinned])

  return <Loaded read={read}>{() => <NetworkContext value={network!}>{children}</NetworkContext>}</Loaded>
}
