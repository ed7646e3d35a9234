// Package batch holds what the drivers of OAR and Slurm share: running the
// manager's commands, telling our jobs from those of others, and cutting real
// nodes down to an offer of equal nodes.
package batch
