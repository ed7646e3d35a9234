// Package cell writes the cells of CSV tables, so that a spreadsheet takes none for a formula.
package cell
