// Package parallel runs several steps of a loop at once.
package parallel
