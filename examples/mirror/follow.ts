// The mirror as a service. Kill it at any moment, and start it again.
import { connect, loadKey } from 'psephos'
import { mirror } from './mirror.js'

const { PSEPHOS_PROFILE: profile, PSEPHOS_KEY: key, DATABASE_URL: databaseUrl } = process.env
if (!profile || !key || !databaseUrl) {
  console.error("Set PSEPHOS_PROFILE, PSEPHOS_KEY (an auditor's key file) and DATABASE_URL.")
  process.exit(2)
}
await mirror(await connect({ profile, signer: await loadKey(key) }), databaseUrl)
