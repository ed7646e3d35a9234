// Package paravertest reads Paraver traces for tests. It shares no code with the writer, and finds states and events
// by their names in the .pcf file.
package paravertest
