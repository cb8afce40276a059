import { createQuota, readServices, Replica, WrongStorage, type ReplicaOptions } from '@psephos/protocol'
import { createExecutor, type ContractExecutor } from '@psephos/sandbox'
import { generateKey } from '@psephos/sdk/keys'
import { systemClock } from '@psephos/transport/clock'
import { openDatabase, readFolder, type Folder } from './folder/folder.js'
import {
  checkSettingsSize,
  readSettings,
  writeSettings,
  type Settings,
  type SettingsChange,
} from './folder/settings.js'
import { ControlReview } from './names/review.js'
import { NodeError } from './node-error.js'

type Wiring = Pick<
  ReplicaOptions,
  'disk' | 'log' | 'lostState' | 'isLatestDisk' | 'onCommittee' | 'onShards' | 'onDamage' | 'key'
>

export function createReplica(folder: Folder, executor: ContractExecutor, wiring: Wiring): Replica {
  const { genesis, state, dir } = folder
  try {
    const services = readServices({ genesis, state })
    const quota = createQuota(folder.config.quotas)
    return new Replica({ genesis, genesisState: state, clock: systemClock, executor, services, quota, ...wiring })
  } catch (error) {
    if (!(error instanceof WrongStorage)) throw error
    throw new NodeError('INVALID_FOLDER', `${dir} was left as it is: ${error.message}`)
  }
}

/** This member's settings: checked against the policy's schema, stored, and given to the executor. */
export class LiveSettings {
  #saved: Promise<unknown> = Promise.resolve()

  constructor(
    private readonly dir: string,
    public current: Settings,
    private readonly executor: ContractExecutor,
    private readonly replica: Replica,
    private readonly review: ControlReview,
  ) {}

  /** Changes take their turn, so that the file ends as the executor does. */
  set({ policy, settings, inAdvance }: SettingsChange): Promise<void> {
    const saved = this.#saved.then(async () => {
      checkSettingsSize({ policy, settings })
      await this.review.checkChange({ policy, settings, inAdvance })
      await this.replica.ledger.state.read((state) => this.executor.checkSettings(policy, settings, state, inAdvance))
      const next = { ...this.current, [policy]: settings }
      await writeSettings(this.dir, next).catch(({ message }: Error) => {
        throw new NodeError('INVALID_FOLDER', `the settings could not be saved, and are as they were: ${message}`)
      })
      this.current = next
      await this.replica.ledger.state.read((state) => this.executor.setSettings(policy, settings, state, inAdvance))
    })
    this.#saved = saved.catch(() => {})
    return saved
  }
}

/** For a node that is not running: the policy's schema comes from its sealed state. */
export async function setSettingsOffline(dir: string, change: SettingsChange): Promise<void> {
  const folder = await readFolder(dir)
  const disk = await openDatabase(dir)
  try {
    const executor = await createExecutor({ member: '' })
    const replica = createReplica(folder, executor, { key: generateKey(), disk, log: { info() {}, warn() {} } })
    replica.stop()
    const review = new ControlReview(folder.config, [], executor, replica)
    await new LiveSettings(dir, await readSettings(dir), executor, replica, review).set(change)
  } finally {
    await disk.close()
  }
}
