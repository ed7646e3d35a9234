// Package slurm is the driver of a site that Slurm manages.
//
// It runs scontrol, squeue, sbatch and scancel as an ordinary user, and sacctmgr
// and sacct where Slurm has an accounting database. It reads their text, since their JSON changes from
// release to release. A job's name is its tag.
package slurm
