// Package instance puts a broker together on an open store: the engine, its
// tokens, the agents that run in its process, and the API. The embedded broker
// and the daemon are each one of these.
package instance
