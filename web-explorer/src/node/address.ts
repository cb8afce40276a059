/** The path under which a proxy serves this node, such as `/ledger`; empty at the root. Scripts are in its `assets/`. */
export const BASE = new URL(import.meta.url).pathname.replace(/\/assets\/[^/]+$/, '')

export const NODE_URL = location.origin + BASE
