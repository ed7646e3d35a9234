// Package predict says how long a task will take, from the nearest runs of the
// same program.
//
// A History keeps a bounded sample of runs. Fit turns histories, the tasks that
// still run and the user's estimate into a Model, which predicts a time at
// speed 1 for any parameters, and the speed of each cluster for this program.
// Everything is deterministic.
package predict
