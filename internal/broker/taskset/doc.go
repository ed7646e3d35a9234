// Package taskset keeps sets of task indexes as runs of consecutive numbers,
// so that a million waiting tasks take as little room as one.
package taskset
