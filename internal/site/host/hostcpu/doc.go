// Package hostcpu tells which processors of this host the process may use and
// how they lie, and pins threads to them.
package hostcpu
