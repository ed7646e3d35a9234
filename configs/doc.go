// Package configs holds ready grids and example applications. It has no code,
// only the tests that keep them working.
package configs
