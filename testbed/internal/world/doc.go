// Package world runs the product on a virtual clock and network.
//
// The broker's core and planner, the agents, the workers and the local managers
// are the very code that runs live. Only their shells are here: a store and
// spools in memory, tasks that take a modelled time, and messages that take a
// random one. Everything happens on one goroutine, so a seed gives one history.
//
// An auditor that shares no code with the core checks the promises after every commit.
package world
