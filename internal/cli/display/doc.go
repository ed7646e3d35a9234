// Package display turns the documents of the API into text for people, and
// shows the progress of an application. Whatever came from a user is escaped,
// so that it cannot steer a terminal.
package display
