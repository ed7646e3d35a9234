// Package command turns the command of a stage into the arguments and the
// environment of each task. No shell is involved: a command is split into
// words once, and a parameter's value is put inside a word, so it stays data
// whatever it holds.
package command
