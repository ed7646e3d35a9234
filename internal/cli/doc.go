// Package cli is the command line of gridbroker, with a file per command.
//
// Every command speaks the broker's HTTP API. Its answer goes to stdout, as
// text or, with --json, as exactly one document; progress goes to stderr.
package cli
