// Package files keeps files in the state folder under the SHA-256 of their
// content. A file is whole and synced before it has a name, so a row that names
// it is never left pointing at nothing. Every read verifies the checksum, and a
// damaged file is mended by storing it again.
package files
