// Package monitor is a lock with a condition variable whose waits a context can end.
package monitor
