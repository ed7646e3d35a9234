// Package predict says how long a task will take, from the nearest runs of the
// same program.
//
// A History keeps a bounded sample of runs. Fit turns histories, the tasks that
// still run and the user's estimate into a Model, which predicts a time at
// speed 1 for any parameters, and the speed of each cluster for this program.
//
// The logarithm of a runtime is taken as a sum: a level, the cluster's effect,
// and a term for each parameter that improves the prediction of held-out runs.
// Past runs make one such layer, and the application's own runs a second that
// corrects it. The same evidence always gives the same model.
package predict
