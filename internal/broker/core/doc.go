// Package core makes the broker's decisions. It is a synchronous function of
// its state and one event at a time, with no I/O: the time is passed in, and
// what must be stored is taken out with TakeChanges. Its shell stores those
// changes before it passes on any answer.
//
// Planning happens outside: NextPlan hands out a snapshot, and Commit takes the
// proposal made from it, after checking money and capacity again.
package core
