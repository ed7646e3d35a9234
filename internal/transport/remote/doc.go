// Package remote makes the HTTP client through which users and agents reach a
// broker that runs elsewhere: with a token, over TLS, and on to a standby.
package remote
