// Package partial keeps what has arrived of a file, so that a transfer can pick up after a cut.
package partial
