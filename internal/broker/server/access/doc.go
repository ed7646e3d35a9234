// Package access issues tokens, tells who holds one, and limits how fast they may be used or guessed. Only their hashes are stored.
package access
