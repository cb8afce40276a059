import cluster from 'node:cluster'
import { afterAll } from '@jest/globals'

// libp2p's lock library listens to `cluster` as it loads. Jest loads it anew for each file, but all share one `cluster`.
afterAll(() => void cluster.removeAllListeners('message'))
