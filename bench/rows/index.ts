import type { Row } from '../harness/bench.js'
import { COMPARED_ROWS } from './transfers.js'

/** A group's name stands for its rows. */
export const GROUPS: Record<string, readonly Row[]> = {
  compared: COMPARED_ROWS,
}
