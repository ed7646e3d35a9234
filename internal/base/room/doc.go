// Package room tells how much of a disk is free, and how much of that to leave alone.
package room
