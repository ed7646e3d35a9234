// Package paraver writes a [timeline.Timeline] as a trace for Paraver, the viewer of the Barcelona Supercomputing
// Center. A trace is three files with one name: the records (.prv), the names of their numbers (.pcf), and the names
// of the rows (.row).
//
// Paraver draws a row for each thread of each application. Here the threads of application 1 are the jobs, those of
// application 2 the cores, and those of application 3 the nodes.
package paraver
