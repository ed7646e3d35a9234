// Package poll lets a test wait for a condition, with a deadline.
package poll
