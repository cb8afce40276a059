import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { get } from 'node:https'
import { join } from 'node:path'
import { TOOLS } from '../../scripts/tools/find.js'
import { until } from './wait.js'

const CERTIFICATE =
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout tls.key -out tls.pem'

/** nginx as one process, with HTTPS on loopback and all its files in `folder`. */
export async function startNginx(folder: string, servers: { port: number; locations: string }[]) {
  mkdirSync(folder)
  execFileSync('openssl', CERTIFICATE.split(' '), { cwd: folder, stdio: 'ignore' })
  const config = `daemon off; master_process off; pid pid; events {}
    http {
      types { text/html html; text/javascript js; text/css css; }
      access_log access.log; ssl_certificate tls.pem; ssl_certificate_key tls.key;
      ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`).join(' ')}
      ${servers.map(({ port, locations }) => `server { listen 127.0.0.1:${port} ssl; ${locations} }`).join('\n')}
    }`
  writeFileSync(join(folder, 'nginx.conf'), config)
  const child = spawn(TOOLS['nginx-light'](), ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'])
  const exited = once(child, 'exit')
  let errors = ''
  child.stderr.on('data', (text) => (errors += text))

  const ca = readFileSync(join(folder, 'tls.pem'))
  const statusOf = (url: string) =>
    new Promise((resolve) =>
      get(url, { ca, family: 4, agent: false }, (response) => resolve(response.resume().statusCode)).on('error', () =>
        resolve(undefined),
      ),
    )
  await until('nginx answers', () => {
    if (child.exitCode !== null) throw new Error(`nginx ended: ${errors}`)
    return statusOf(`https://localhost:${servers[0].port}/`)
  })
  return { statusOf, log: () => readFileSync(join(folder, 'access.log'), 'utf8'), stop: () => (child.kill(), exited) }
}
