// Package schedule is the local manager of a built-in site, without its processes.
//
// It runs nothing and reads no clock: its caller starts the jobs that it names
// and says when they end. So it serves the built-in driver and a simulation alike.
package schedule
