import type { Ledger } from '@psephos/sdk'
import { defineCommand, repeated, UsageError, wholeNumber } from '../frame/command.js'
import { connectionOptions, openLedger, type ConnectionOptions } from '../frame/connection.js'
import { columns } from '../frame/output.js'
import { stopRequested } from '../frame/stop-request.js'
import { isLoopback } from '../serve/access.js'
import { startServer } from '../serve/server.js'
import { keptToken, newToken } from '../serve/tokens.js'

interface Options extends Omit<ConnectionOptions, 'as' | 'key'> {
  as?: string[]
  key?: string[]
  host: string
  port: number
  allowHost?: string[]
  tokens?: string
}

/** A key in hardware then signs as seldom as one in a file does. */
const SESSION = { expiresIn: '5m' }

function signersOf({ as = [], key = [] }: Options): Pick<ConnectionOptions, 'as' | 'key'>[] {
  // As in other commands, --as overrides the variable.
  const keys = as.length > 0 ? key.filter((given) => given !== process.env.PSEPHOS_KEY) : key
  const signers = [...keys.map((key) => ({ key })), ...as.map((as) => ({ as }))]
  return signers.length > 0 ? signers : [{}]
}

export default defineCommand<Options>({
  example: 'psephos serve --profile profile.json --key payments.key --key reports.key --port 7490 --tokens tokens',
  configure(command) {
    for (const option of connectionOptions(command).options) {
      if (option.long !== '--as' && option.long !== '--key') continue
      option.argParser(repeated).description += '; give it once for each user'
    }
    command
      .option('--port <port>', 'where to listen; 0 takes a free one', wholeNumber(0, 65_535), 0)
      .option('--host <address>', 'the address to listen on', '127.0.0.1')
      .option('--allow-host <name>', 'a DNS name to answer to, besides localhost', repeated)
      .option('--tokens <folder>', "keep each user's token there, as <user>.token, and print none")
  },
  async run(output, options) {
    const ledgers: Ledger[] = []
    try {
      const served: { user: string; token: string; ledger: Ledger }[] = []
      for (const signer of signersOf(options)) {
        const ledger = await openLedger({ ...options, as: undefined, key: undefined, ...signer, session: SESSION })
        ledgers.push(ledger)
        const { id: user } = await ledger.whoami()
        const token = options.tokens === undefined ? newToken() : await keptToken(options.tokens, user)
        const twin = served.find((other) => other.user === user || other.token === token)?.user
        if (twin === user) throw new UsageError(`the key of ${user} is given twice`)
        if (twin) throw new UsageError(`${twin} and ${user} have one token: remove a file from ${options.tokens}`)
        served.push({ user, token, ledger })
      }
      const { host, port, allowHost: names } = options
      const stop = stopRequested()
      const { url, close } = await startServer(served, { host, port, names, onFault: (line) => output.note(line) })
      if (!isLoopback(host)) output.note(`Tokens reach ${host} unencrypted: put a proxy with TLS in front of it.`)
      // A service's output goes to a log.
      const users = served.map(({ user, token }) => ({ user, token: options.tokens === undefined ? token : undefined }))
      output.result({ ready: true, url, token: users[0]!.token, users }, [
        ...columns([
          ['url', url],
          ...users.map(({ user, token }) => [user, token ?? `its token is in ${options.tokens}`]),
        ]),
        `Send "Authorization: Bearer <token>". ${url}/openapi.json describes the rest. Ctrl-C stops it.`,
      ])
      await stop
      await close()
    } finally {
      await Promise.all(ledgers.map((ledger) => ledger.close()))
    }
  },
})
