// Package daemon is `gridbroker serve`: a broker that stays up, on TCP.
//
// It listens from its start, but only the broker that leads the store answers.
// Any other stands by, and takes over when the leader's heartbeat stops.
package daemon
