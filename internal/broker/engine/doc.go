// Package engine is the live shell around the core. One goroutine, the
// committer, applies every event, stores each batch of changes in one
// transaction, and only then lets the callers have their answers. Plans are
// made beside it, on snapshots.
package engine
