// Package probe measures this host: its cores, memory and NUMA nodes, and the
// bandwidth of its memory by the triad of McCalpin's STREAM.
package probe
