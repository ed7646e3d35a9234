// Package configs holds ready grids, site files and example applications. It has no code,
// only the tests that keep them working.
package configs
