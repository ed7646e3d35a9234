// Package overssh starts this program on another machine through the system's
// ssh, copying it there if need be, and gives a connection to its stdin and stdout.
//
// The only text that a remote shell reads is one fixed script. Whatever comes
// from a file travels as data, once the program runs.
package overssh
