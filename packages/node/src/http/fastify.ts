import Fastify, { type FastifyInstance, type FastifyServerOptions } from 'fastify'

const withoutSchemas = () => (): never => {
  throw new Error('routes check their own input: the build leaves JSON Schema out')
}

/** Fastify without its JSON Schema compilers, which are a quarter of the code that a node would load as it starts. */
export function createFastify(options: FastifyServerOptions & { https?: object }): FastifyInstance {
  const compilersFactory = { buildValidator: withoutSchemas, buildSerializer: withoutSchemas }
  return Fastify({ forceCloseConnections: true, schemaController: { compilersFactory }, ...options })
}
