// Package allotment measures a task against the cores and the disk that it was given.
package allotment
