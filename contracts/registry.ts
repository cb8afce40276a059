import { contract, method, t, table } from 'psephos/contract'
import { system } from '@psephos/contract/system'

const officers = { allow: [{ role: 'officer' }] }

export default contract({
  name: '_registry',
  // The replica writes both tables, through `system`.
  state: {
    code: table(t.unknown(), { key: t.string() }),
    contracts: table(t.unknown(), { key: t.string() }),
  },
  methods: {
    upload: method({ artifact: t.unknown() }, (_, { artifact }) => system('upload', artifact), officers),
    deploy: method({ codes: t.array(t.string()) }, (_, { codes }) => system('install', codes), officers),
    retire: method({ policy: t.string() }, (_, { policy }) => system('retire', policy), officers),
  },
})
