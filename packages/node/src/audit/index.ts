export { exportLedger, type ExportSummary } from './export.js'
export type { Partner } from './spans.js'
export { verifyExports, type AuditSummary } from './verify.js'
