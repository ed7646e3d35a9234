// Package agentloop runs a site's agent.
//
// It is the live shell around package agentcore. One goroutine makes the
// decisions, and each action runs in a goroutine of its own, so a slow driver,
// link, transfer or file holds up only what depends on it.
package agentloop
