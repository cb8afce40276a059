import { contract, method, query } from 'psephos/contract'

const labelled = (label) =>
  contract({
    name: 'careless',
    methods: {
      roll: method({}, () => Math.random()),
      spin: method({}, () => {
        for (;;);
      }),
    },
    queries: { label: query({}, () => label) },
  })

export const namesake = labelled('named')
export default labelled('default')
