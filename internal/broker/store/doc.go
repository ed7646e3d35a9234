// Package store keeps the core's state in SQLite or MySQL, with versioned migrations.
// One Commit is one transaction, however many events it covers.
//
// Several brokers may share a MySQL database, but only one, the leader, writes to it.
// The epoch is a number that rises whenever the leader changes. Every write checks the
// epoch in its transaction, so an earlier leader is fenced: it can write nothing.
package store
