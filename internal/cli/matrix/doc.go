// Package matrix reads a matrix of expected times to compute (ETC), the form in
// which scheduling benchmarks are published: a line with the numbers of tasks
// and of machines, perhaps with a third word, and then the times, task by task,
// parted by any white space.
package matrix
