// Package reuse decides which tasks of a new application need not run, because a results folder has their results.
//
// A result serves a task of the same identity if its files are as they were written, and the results that it was made
// from serve too. Each result serves one task, so identical rows have one each. It may move to another index unless
// its task can be seen to use the index.
package reuse
