// Package profiling gives package hybrid its runs: it reads what gcov and gprof write, from a folder
// for each run, and makes such folders by running a build with --coverage and -pg.
package profiling
