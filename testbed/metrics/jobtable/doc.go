// Package jobtable writes and reads a schedule as CSV, a job a row, with the
// columns of the Batsim simulator, so that evalys reads it too.
package jobtable
