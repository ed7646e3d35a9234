// Package outfile writes the files that a command makes, so that a failure leaves none half written.
package outfile
