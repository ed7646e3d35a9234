// Package units gives types to the quantities that the rest of gridbroker
// trades in: credits, prices, sizes, durations, deadlines and the resource
// vector. It reads them as people type them and prints them as people read them.
package units
