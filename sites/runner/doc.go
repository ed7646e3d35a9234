// Package runner runs a site's agent with a driver of your own, such as one for PBS or LSF.
//
// [Main] is a whole program. A program with its own command line calls [Run] and [RunWorker].
// Neither links in the broker's database, planner, plots or web pages.
// The folder testdata/background holds a complete example.
package runner
