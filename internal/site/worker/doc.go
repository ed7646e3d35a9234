// Package worker is the command of a lease's local job: it claims the lease in
// the spool and runs task after task until none is left.
//
// It is two processes. The job starts a keeper, which starts the worker proper
// and holds a pipe to it. Both adopt orphans, and whichever outlives the other
// kills all that is left. If both are killed at once, the kernel kills each
// task's first process, and the driver finds the rest by the lease's tag.
//
// Under gang scheduling the worker itself never stops. At its driver's order it
// stops its tasks and its clock, and goes on reading its feed.
//
// Package workercore makes the decisions, and package attempt runs one task.
package worker
