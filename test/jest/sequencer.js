import Sequencer from '@jest/test-sequencer'

const isUnit = ({ path, context }) => !/^[\\/]test[\\/]/.test(path.slice(context.config.rootDir.length))

/** Starts the multi-process files first, so that short ones fill the end. Jest would guess by the size of each file. */
export default class extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => isUnit(a) - isUnit(b))
  }
}
