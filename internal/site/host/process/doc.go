// Package process is what the worker and the built-in driver need of the
// operating system: to start, suspend and measure tasks, and to leave no process of a lease behind.
//
// All of it holds on Linux. macOS has no subreapers and no pidfds, so there a
// process that leaves its task's group lives until [Kill] finds it by its tag, and
// none is waited for as a [Leftover].
package process
