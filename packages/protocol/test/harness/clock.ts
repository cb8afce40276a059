/** A clock that moves only when told to. Work takes no time on it. */
export class ScriptedClock {
  #deferred = []
  #timers = new Set()

  constructor(timeUs = 0) {
    this.timeUs = timeUs
  }

  nowUs = () => this.timeUs
  monotonicUs = () => this.timeUs
  defer = (action) => void this.#deferred.push(action)

  after = (delayMs, action) => {
    const timer = { dueUs: this.timeUs + Math.ceil(delayMs * 1000), action }
    this.#timers.add(timer)
    return () => void this.#timers.delete(timer)
  }

  advance(ms) {
    this.runUntil(this.timeUs + ms * 1000)
  }

  runUntil(untilUs) {
    for (;;) {
      while (this.#deferred.length > 0) this.#deferred.shift()()
      const [timer] = [...this.#timers].filter(({ dueUs }) => dueUs <= untilUs).sort((a, b) => a.dueUs - b.dueUs)
      if (!timer) break
      this.#timers.delete(timer)
      this.timeUs = Math.max(this.timeUs, timer.dueUs)
      timer.action()
    }
    this.timeUs = untilUs
  }
}
