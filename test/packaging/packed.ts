/** The tarballs, each packed from dist/ and installed once in a run of Jest, for every test file that asks. */
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Project, root } from './project.js'
import { createProject, INSTALL } from './token-app.js'

const FOLDERS = { psephos: '.', '@psephos/sdk': 'packages/sdk' }

async function install(name, place) {
  const project = new Project()
  try {
    await project.run(`(cd '${root}${FOLDERS[name]}' && npm pack --ignore-scripts --pack-destination "$OLDPWD")
      ${INSTALL} ./*.tgz`)
    renameSync(project.folder, join(place, 'installed'))
  } catch (error) {
    writeFileSync(join(place, 'failed'), error.message)
    await project.remove()
  }
}

/**
 * A new project outside this repository, with `contracts/token.ts`, the tarball, and that package installed from it.
 * It is removed when the test file ends. Its files are hard links: replace one, and never edit it.
 */
export async function packedProject(name = 'psephos') {
  const place = join(process.env.PSEPHOS_TEST_RUN, encodeURIComponent(name))
  // Of all Jest's workers, only one makes the folder.
  if (mkdirSync(place, { recursive: true })) await install(name, place)
  while (!existsSync(join(place, 'installed'))) {
    if (existsSync(join(place, 'failed'))) throw new Error(readFileSync(join(place, 'failed'), 'utf8'))
    await sleep(100)
  }
  const project = createProject()
  await project.run(`from='${place}/installed'; cp -al "$from/node_modules" "$from"/*.tgz . && cp "$from"/*.json .`)
  return project
}
