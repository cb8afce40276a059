import { contract, method, t } from 'psephos/contract'
import { checkAll } from './rules.js'

export default contract({
  name: 'inner',
  callableBy: ['noisy'],
  methods: {
    split: method({ share: t.int() }, (_, { share }) => {
      console.log('inner', share)
      checkAll([share])
    }),
  },
})
