// Package environ carries the environment of a user's command to the code that starts programs for it, which may
// run in another process.
package environ
