// Package tail keeps the end of a stream, for a message or a page.
package tail
