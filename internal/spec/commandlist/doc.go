// Package commandlist reads a list of shell commands, one on each line, as written for GNU parallel or a job launcher.
// Each runs alone, so it refuses what would work only if one shell read the whole file.
package commandlist
