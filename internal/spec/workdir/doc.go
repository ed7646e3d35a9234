// Package workdir finds the folder in which tasks run in place, and tells it from another of the same path.
// It only reads: a mark left in the folder would be a file of gridbroker's among the user's.
package workdir
