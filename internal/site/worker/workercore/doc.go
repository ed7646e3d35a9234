// Package workercore makes the decisions of a lease's worker: which task starts
// when, what is written in the journal, and when and why the lease ends.
//
// It does no I/O and reads no clock. Its shell, the real worker or a simulator,
// calls [Worker.Handle] first at the claim, then with each event and at each
// [Worker.Wake], and carries out the actions in order until one is [Leave].
// Every moment is on the worker's clock: the time since it claimed the lease,
// less any for which its site kept it suspended.
package workercore
