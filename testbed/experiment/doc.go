// Package experiment runs the simulations that an experiment file describes,
// and reports on them. A file gives the same bytes on any number of threads.
package experiment
