import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'

/** Linux reports CPU time in hundredths of a second. */
const TICK_US = 10_000

function cpuUsAt(statPath: string): number {
  const fields = readFileSync(statPath, 'utf8').split(') ').at(-1)!.split(' ')
  return (Number(fields[11]) + Number(fields[12])) * TICK_US
}

/** User and system time of all a process's threads. */
export const cpuUs = (pid: number): number => cpuUsAt(`/proc/${pid}/stat`)

export const mainThreadCpuUs = (pid: number): number => cpuUsAt(`/proc/${pid}/task/${pid}/stat`)

export function residentMb(pid: number): number {
  return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024
}

/** LevelDB may remove a file between the listing and the look at it. */
export function folderBytes(dir: string): number {
  const sizeOf = (name: string): number => statSync(join(dir, name), { throwIfNoEntry: false })?.size ?? 0
  return readdirSync(dir).reduce((total, name) => total + sizeOf(name), 0)
}
