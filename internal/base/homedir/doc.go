// Package homedir expands a leading ~/ in paths that come from files, where no shell has expanded it.
package homedir
