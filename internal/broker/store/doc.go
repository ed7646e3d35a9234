// Package store keeps the core's state in SQLite or MySQL, with versioned migrations.
// One Commit is one transaction, however many events it covers. Every write checks
// the epoch in its transaction, so a broker that has lost the lead can write nothing.
package store
