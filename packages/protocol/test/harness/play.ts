import { Host } from './host.js'
import { Inputs } from './inputs.js'
import { Names } from './names.js'
import { Outputs } from './outputs.js'

const INDENT = '    '

/** Gives the transcript back, with what the replica now does under each input. A heading starts a new replica. */
export function play(transcript) {
  return transcript
    .split(/^(?=## )/m)
    .map(playScene)
    .join('')
}

function playScene(scene) {
  const [host, names] = [new Host('m1'), new Names()]
  const [inputs, outputs] = [new Inputs(host, names), new Outputs(names)]
  const lines = scene.split('\n').flatMap((line) => {
    if (line.startsWith(INDENT)) return []
    if (line === '' || line.startsWith('#')) return line
    const sinceUs = host.clock.timeUs
    inputs.give(line)
    return [line, ...outputs.show(host.happened.splice(0), sinceUs).map((output) => INDENT + output)]
  })
  return lines.join('\n')
}
