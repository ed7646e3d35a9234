// Package files keeps files in the state folder under the SHA-256 of their
// content. A file is complete and synced before it gets that name, so no row in
// the database can name a file that a crash has lost. Every read verifies the
// checksum. Storing a damaged file again repairs it.
package files
