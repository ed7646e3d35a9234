// Package filelock lets one process at a time own an open file. The system
// frees a lock when its process ends, however that happens.
package filelock
