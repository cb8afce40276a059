import { counterpartyConsent } from 'psephos/policies'
import settlement from './settlement.js'

// The payee's bank has a veto.
export default counterpartyConsent({ governs: [settlement], counterparties: (tx) => tx.args.to })
