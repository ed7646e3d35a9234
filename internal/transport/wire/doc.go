// Package wire declares the messages between the broker and a site's agent.
//
// They reconcile state rather than trade commands: the agent sends a Report of
// what it has, and the broker answers with Orders that list what it should
// have. Any message may be lost, late or repeated, so whatever both sides
// track only ever moves one way: tickets, event numbers, paid times, recalls and stops.
//
// A lease's Terms, Tasks and Events also go through the spool, unchanged,
// between the agent and the worker.
package wire
