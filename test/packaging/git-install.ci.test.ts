import { expect } from '@jest/globals'
import { needs } from '../jest/needs.js'
import { root } from './project.js'
import { client, createProject, INSTALL, SLOW_MS } from './token-app.js'

needs('git').test(
  'psephos installs from a git URL, and runs',
  async () => {
    const project = createProject()
    // A repository of the working tree, so that the test needs no commit.
    await project.run(`git init --quiet source
      (cd '${root}' && git ls-files --cached --others --exclude-standard -z | tar --null --ignore-failed-read -cT -) | tar -xC source
      git -C source add --all
      git -C source -c user.name=test -c user.email=test@example.invalid commit --quiet --message test
      ${INSTALL} "git+file://$PWD/source"`)
    await project.startDev('psephos dev contracts/token.ts --nodes 1')
    project.write('client.ts', client('psephos'))
    expect(await project.runTypeScript('client.ts')).toContain('minted 5n')
  },
  SLOW_MS,
)
