// Package bareloop is the yardstick of benchmarks: it inserts attempts into the
// store's own table with no broker around it, in order and 500 to a statement.
// All go in one transaction, so it waits for the disk only once.
package bareloop
