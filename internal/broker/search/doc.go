// Package search matches and orders the rows of long lists. It does no I/O, and is quick on millions of rows.
package search
