// Package spelling compares the names that people type: it tells which are the
// same name, and which known name a misspelt one was meant to be.
package spelling
