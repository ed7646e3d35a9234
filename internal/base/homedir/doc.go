// Package homedir reads the ~/ of paths that no shell has seen.
package homedir
