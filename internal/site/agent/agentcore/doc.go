// Package agentcore holds the decisions of a site's agent.
//
// An [Agent] does no I/O and reads no clock. Its shell hands it the time and
// what has happened, and carries out the actions that it returns. Each action
// must come back, sooner or later, as exactly one event. The live agent and the
// simulator are two such shells.
//
// All that must outlive the agent is in the spool, so it may be killed at any
// instant: the next one starts from [Found] leases and asks the manager again.
//
// Each lease has a claim, which only one party ever gets. If a worker takes
// it the lease has started, and ends with the worker. If the agent takes it, no
// job can ever start the lease, however often it was submitted.
package agentcore
