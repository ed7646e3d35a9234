// Package agent declares what a site's agent needs of its local manager.
//
// The agent turns each lease into one local job. A [Driver] describes the
// clusters, submits those jobs, lists them and cancels them. Everything else is
// the agent's work: the site's limits, retries, and how a lease ended,
// which it learns from the spool. So a driver may forget a job that has ended,
// and a job that is queued twice does no harm.
//
// Package sites/runner runs an agent with a driver of your own, and package
// sites/drivertest checks that driver.
package agent
