// Package bareloop is the baseline for benchmarks. It inserts attempts into the
// store's own table with no broker around it, in order and 500 to a statement.
// All go in one transaction, so it waits for the disk only once.
package bareloop
