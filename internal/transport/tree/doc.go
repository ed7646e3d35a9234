// Package tree says which files, folders and links can be written into a task's
// folder without reaching outside it. The worker sends only such entries. The
// broker and the client check again, since a site could send anything.
package tree
