// Package relay passes the messages of sessions between users and agents.
// It keeps them in memory only, apart from the broker's committer and store.
package relay
