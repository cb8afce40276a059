export type AttemptId = string
