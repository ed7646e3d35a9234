// Package attempt runs one try at a task, as a real process: it makes the
// task's folder and environment, keeps its output, and says how it ended.
//
// It tells two kinds of trouble apart. Whatever a task does, or leaves in its
// folder, is at worst that task's failure. An error is always the site's fault,
// such as a full disk.
package attempt
