// For NODE_OPTIONS=--import=…: every node appends the frames that it receives to <its folder>.frames, one a line.
import { openSync, writeSync } from 'node:fs'
import { onFrame } from './frames.js'

const [, dir] = /\0node\0start\0--dir\0([^\0]+)/.exec(process.argv.join('\0')) ?? []
if (dir) {
  const file = openSync(`${dir}.frames`, 'a')
  onFrame((frame) => writeSync(file, `${frame}\n`))
}
