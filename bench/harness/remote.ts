import { fork, type ChildProcess } from 'node:child_process'
import { inspect } from 'node:util'
import { adopt, end, nextMessage } from './children.js'

type Method = (...args: never[]) => unknown
type Answer = { result: unknown; error?: string }

/** Another process of the benchmark, whose module calls `serve`. It takes one request at a time. */
export class Remote<Methods extends Record<keyof Methods, Method>> {
  private constructor(
    private readonly child: ChildProcess,
    private readonly name: string,
  ) {}

  static async start<Methods extends Record<keyof Methods, Method>>(
    module: URL,
    name: string,
    { env = {}, imports = [] }: { env?: Record<string, string>; imports?: string[] } = {},
  ): Promise<Remote<Methods>> {
    const execArgv = [import.meta.resolve('tsx'), ...imports].flatMap((url) => ['--import', url])
    const child = adopt(
      fork(module, { execArgv, env: { ...process.env, ...env }, serialization: 'advanced' }),
      'SIGTERM',
    )
    await nextMessage(child, name)
    return new Remote(child, name)
  }

  async ask<Name extends keyof Methods>(
    method: Name,
    ...args: Parameters<Methods[Name]>
  ): Promise<Awaited<ReturnType<Methods[Name]>>> {
    this.child.send({ method, args })
    const { result, error } = await nextMessage<Answer>(this.child, this.name)
    if (error !== undefined) throw new Error(`${this.name}: ${error}`)
    return result as Awaited<ReturnType<Methods[Name]>>
  }

  close(): Promise<void> {
    return end(this.child, 'SIGTERM')
  }
}

export function serve<Methods extends Record<keyof Methods, Method>>(methods: Methods): void {
  process.on('disconnect', () => process.exit(1))
  process.on('message', async (message) => {
    const { method, args } = message as { method: keyof Methods; args: never[] }
    try {
      process.send!({ result: await methods[method](...args) })
    } catch (error) {
      process.send!({ error: inspect(error) })
    }
  })
  process.send!({})
}
