// Package server is the broker's HTTP API. It turns requests into calls of the
// engine, and every refusal into an api.Error.
package server
