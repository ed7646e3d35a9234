// Package plots draws the pictures of simulations.
package plots
