// Package api declares the documents of the broker's HTTP API. The command
// line prints the same documents with --json.
package api
