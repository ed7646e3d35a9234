// Package bell lets an agent and a worker on one host tell each other to look at the spool, so that neither has to poll it often.
//
// A ring carries nothing, and may be lost. Whoever listens must still look now and then.
package bell
