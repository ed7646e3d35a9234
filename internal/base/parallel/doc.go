// Package parallel spreads the steps of a loop over the cores.
package parallel
