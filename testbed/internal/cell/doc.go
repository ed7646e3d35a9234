// Package cell writes the cells of the CSV tables of simulations.
package cell
