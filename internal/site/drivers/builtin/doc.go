// Package builtin is the driver of a site whose nodes are slots on the agent's host.
//
// Package schedule decides when and where a job runs; this one runs its
// processes. A job has a session of its own, so it outlives the agent. No pid
// is stored: every process of a job bears its tag in its environment, and a
// later driver finds it by that. A queued job is lost with its driver, and the
// agent submits it again.
//
// Under gang scheduling it stops no process itself. It leaves an order in the
// job's folder, and the worker stops its tasks and the clock that is billed.
//
// It pins no process either. It leaves a job's processors in that folder, for
// the worker and for a later driver, and so too its nice value.
package builtin
