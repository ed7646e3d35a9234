// Package application makes an api.Application of what a user writes, a YAML
// file or a command line, and checks one that comes from anywhere.
package application
