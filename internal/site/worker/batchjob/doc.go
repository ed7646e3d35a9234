// Package batchjob makes each task of a batch script look like a job of the script's own manager, on any kind of site.
//
// A lease is one job with many tasks, but scripts name their files and scratch folders after their job's id.
// So each task has an id of its own, and finds first on its PATH small stand-ins for srun, scontrol and oarsh.
// Under the real manager they put the lease's id back and call the real command. Elsewhere they do its work.
package batchjob
