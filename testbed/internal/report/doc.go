// Package report turns the outcome of a study into files: a summary in JSON,
// tables in CSV, plots, and one page that holds it all.
package report
