// Package configs holds ready grids, site files, example applications and experiments.
package configs

import "embed"

// Schemas has the JSON Schemas of an application file, a grid file and a topology experiment, under schemas/.
//
//go:embed schemas
var Schemas embed.FS
