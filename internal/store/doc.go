// Package store keeps the core's state in SQL, with versioned migrations.
// One Commit is one transaction, however many events it covers.
package store
