// Package harness has the helpers that tests of drivers share.
package harness
