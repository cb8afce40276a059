import { defineChange } from '../../governance/change.js'

export default defineChange<object, [policy: string]>({
  example: 'psephos contract retire token-rules --as officer-1',
  configure: (command) => command.argument('<policy>', "the policy's name"),
  ask: async (ledger, _, policy) => [await ledger.contracts.retire(policy), () => [`${policy} now governs nothing.`]],
})
