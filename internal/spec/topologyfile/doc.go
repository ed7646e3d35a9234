// Package topologyfile reads the key "topology" of a grid file or an experiment
// file, and the topology.conf of Slurm that it may name.
package topologyfile
