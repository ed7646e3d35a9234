// Package access issues tokens, and tells who holds one. Only their hashes are stored.
package access
