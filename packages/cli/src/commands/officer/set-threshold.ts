import { wholeNumber } from '../../frame/command.js'
import { defineChange } from '../../governance/change.js'

export default defineChange<object, [count: number]>({
  example: 'psephos officer set-threshold 2 --as officer-1',
  configure: (command) =>
    command.argument('<count>', "how many of your member's officers must agree", wholeNumber(1, 100)),
  ask: async (ledger, _, count) => [await ledger.users.setThreshold(count), () => [`The threshold is ${count}.`]],
})
