import type { Admission } from '@psephos/node/explorer-api'
import { createContext, use } from 'react'

type Reader = Pick<Admission, 'user' | 'seesAll'>

export const ReaderContext = createContext<Reader>({ seesAll: false })

/** Pages use it to leave out what the node would refuse. The node alone decides who reads what. */
export const useReader = (): Reader => use(ReaderContext)
