import { GATEWAY_PATH } from '@psephos/sdk/gateway/packets'

const nodeKey = { type: 'string', pattern: '^[0-9a-f]{64}$', description: "A member's node key." }
const frame = { type: 'string', description: 'A frame of the Psephos protocol. The gateway does not read it.' }

function json(description: string, schema: string): object {
  return { description, content: { 'application/json': { schema: { $ref: `#/components/schemas/${schema}` } } } }
}

function object(properties: object, required = Object.keys(properties)): object {
  return { type: 'object', properties, required }
}

function probe(operationId: string, summary: string, responses: Record<number, string>): object {
  const described = Object.entries(responses).map(([status, description]) => [status, { description }])
  return { get: { operationId, summary, responses: Object.fromEntries(described) } }
}

const SESSION = [{ name: 'session', in: 'path', required: true, schema: { type: 'string' } }]
const noSession = json('The session has ended. Open a new one.', 'Error')

export const OPENAPI = {
  openapi: '3.1.0',
  info: {
    title: 'Psephos node',
    version: '2',
    description:
      'The gateway relays frames between a client and every member. It holds no keys and vouches for nothing: ' +
      "callers sign their requests, and check the members' signatures on the replies. " +
      'Under `/shards/<genesis hash>` it has the same gateway paths for each linked shard that its member is in, ' +
      'and answers 403 for any other.',
  },
  paths: {
    [`${GATEWAY_PATH}/socket`]: probe('openSocket', 'Open a session as a WebSocket', {
      101: 'The client sends `Upward` text messages, and receives `Downward` ones.',
    }),
    [`${GATEWAY_PATH}/sessions`]: {
      post: {
        operationId: 'openSession',
        summary: 'Open a session for long polling',
        responses: { 201: json('The session.', 'Session'), 429: json('The gateway is full.', 'Error') },
      },
    },
    [`${GATEWAY_PATH}/sessions/{session}`]: {
      parameters: SESSION,
      get: {
        operationId: 'receive',
        summary: 'Wait up to two seconds for packets',
        responses: { 200: json('The packets, in order; perhaps none.', 'Downward'), 404: noSession },
      },
      post: {
        operationId: 'send',
        summary: 'Send frames to members',
        requestBody: { required: true, ...json('The frames, in order.', 'Upward') },
        responses: {
          204: { description: 'Passed on to each member that has an open link.' },
          400: json('The body is malformed.', 'Error'),
          404: noSession,
          413: json('The body is too large.', 'Error'),
        },
      },
    },
    [`${GATEWAY_PATH}/sessions/{session}/parts`]: {
      parameters: SESSION,
      post: {
        operationId: 'sendPart',
        summary: 'Send the next bytes of a message that is too large for a proxy. `send` takes its last bytes',
        requestBody: { required: true, content: { 'text/plain': {} } },
        responses: { 204: { description: 'Kept.' }, 404: noSession, 410: json('The message is too large.', 'Error') },
      },
    },
    '/healthz': probe('health', 'Whether the process is alive', { 200: 'It is.' }),
    '/readyz': probe('readiness', 'Whether the node can serve', { 200: 'It can.', 503: 'It cannot, and why.' }),
    '/metrics': probe('metrics', 'Prometheus metrics', { 200: "In Prometheus's text format." }),
  },
  components: {
    schemas: {
      Session: object({ session: { type: 'string' } }),
      Upward: { type: 'array', items: object({ to: { type: 'array', items: nodeKey }, frame }) },
      Downward: {
        type: 'array',
        items: object({ type: { enum: ['opened', 'frame', 'closed'] }, member: nodeKey, frame }, ['type', 'member']),
      },
      Error: object({ code: { type: 'string' }, message: { type: 'string' } }),
    },
  },
}
