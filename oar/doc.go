// Package oar is a local manager in the manner of OAR: it decides when and
// where the jobs of one cluster run.
//
// The future is a Gantt: half-open slices of time, each with what is free. A
// [Policy] decides when a job starts, and a [Selector] where.
//
// A [Manager] runs nothing and reads no clock. Its caller says what time it is,
// starts the jobs that [Manager.Schedule] returns, carries out [Manager.Signals]
// and says when jobs end, so the same code serves a live site and a simulation.
package oar
