// Package wording puts figures and states into the words that the command line and the dashboard both use.
package wording
