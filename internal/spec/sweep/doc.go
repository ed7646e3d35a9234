// Package sweep gives each task of a stage its parameters. It counts, checks
// and indexes an api.Sweep without ever listing a product, and reads the two
// things that users write one in: ranges, and tables saved by a spreadsheet.
package sweep
