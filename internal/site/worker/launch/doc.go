// Package launch lets a confined task start processes on the other nodes of its lease.
//
// The real srun and oarsh would start them unconfined, so a task has stand-ins, and no way to the manager.
// A stand-in passes its words and its standard files to the lease's keeper, which is outside. That checks the
// words, and has the real command start a confined step in place of the task's command.
package launch
