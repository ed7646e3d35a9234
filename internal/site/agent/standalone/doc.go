// Package standalone runs a site's agent as a process of its own, which dials
// out to a broker, and checks that a site is ready for that.
package standalone
