export { exportLedger, type ExportSummary } from './export.js'
export { verifyExports } from './verify.js'
