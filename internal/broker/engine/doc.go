// Package engine does the I/O for the core, which only decides. One goroutine, the
// committer, applies every event to the core and stores each batch of changes in one
// transaction. Only then do the callers get their answers. Plans are made on other
// goroutines, from snapshots.
package engine
