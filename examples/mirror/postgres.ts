// A throwaway PostgreSQL server, so that trying the example touches no database of yours.
import { execFileSync } from 'node:child_process'
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'

/** Debian keeps the server's programs off the PATH, in a folder for each version. */
const DEBIAN = '/usr/lib/postgresql'

/** The folder of the server's programs, if they are installed. */
const postgresFolder = [
  ...(process.env.PATH ?? '').split(delimiter),
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : []),
].find((folder) => existsSync(join(folder, 'initdb')))

/** Gives its URL. It listens only on a socket in a private folder, and is deleted at the end. */
export function startPostgres(atEnd = (stop: () => void): unknown => process.on('exit', stop)): string {
  const programs = postgresFolder
  if (!programs) throw new Error('this example needs PostgreSQL: install it, or put its initdb on the PATH')
  const dir = mkdtempSync(join(tmpdir(), 'psephos-pg-'))
  const data = join(dir, 'data')

  // PostgreSQL refuses to run as root.
  const idOfNobody = (flag: string) => Number(execFileSync('id', [flag, 'nobody']))
  const owner = process.getuid?.() === 0 ? { uid: idOfNobody('-u'), gid: idOfNobody('-g') } : undefined
  if (owner) chownSync(dir, owner.uid, owner.gid)
  const run = (program: string, ...args: string[]) =>
    execFileSync(join(programs, program), ['--pgdata', data, ...args], { ...owner, cwd: dir, stdio: 'pipe' })

  atEnd(() => {
    if (existsSync(join(data, 'postmaster.pid'))) run('pg_ctl', 'stop', '--mode=immediate')
    rmSync(dir, { recursive: true })
  })
  run('initdb', '--username=postgres', '--auth=trust', '--encoding=UTF8', '--no-locale', '--no-sync')
  run('pg_ctl', 'start', '--wait', '--log=log', '-o', `-h '' -p 5432 -k '${dir}'`)
  return `postgresql:///postgres?user=postgres&port=5432&host=${encodeURIComponent(dir)}`
}
