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

function playScene(text) {
  const scene = new Scene()
  const lines = text.split('\n').flatMap((line) => {
    if (line.startsWith(INDENT)) return []
    if (line === '' || line.startsWith('#')) return line
    return [line, ...scene.give(line).map((output) => INDENT + output)]
  })
  return lines.join('\n')
}

/** One replica, for a test that needs more than a transcript can say. */
export class Scene {
  names = new Names()
  host = new Host('m1')
  #inputs = new Inputs(this.host, this.names)
  #outputs = new Outputs(this.names)

  /** Gives what the replica did. */
  give(...lines) {
    return lines.flatMap((line) => {
      const sinceUs = this.host.clock.timeUs
      this.#inputs.give(line)
      return this.#outputs.show(this.host.happened.splice(0), sinceUs)
    })
  }
}
