// Package lazy puts off work that would otherwise slow every start of the program. One short run starts it four times.
package lazy
