// Package checksum names content by its SHA-256, in lower-case hex.
// Clients, the broker and the sites all know a file by this name.
package checksum
