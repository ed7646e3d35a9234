// Package instance puts a broker together on an open store: the engine, the
// tokens, the agents that run in its process, and the API. Both the local
// broker and the daemon run an Instance.
package instance
