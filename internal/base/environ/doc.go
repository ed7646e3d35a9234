// Package environ carries the environment and the limits of a user's command to the code that starts programs for it, which may
// run in another process.
package environ
