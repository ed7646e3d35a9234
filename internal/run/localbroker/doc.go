// Package localbroker lets any number of commands share the broker of a state folder, with nothing to set up.
//
// A command [Open]s a [Link]. If no process owns the folder, it starts a broker in the background. The broker leaves
// when the last link is closed, and that command waits for it.
//
// Requests go over the HTTP API, on the folder's socket. Beside that, each command keeps a session: a connection on a
// second socket. Through it the broker learns the command's environment, sends its log, has ssh started on the
// command's terminal, and sees when the command is stopped or dies. An application runs only while a command that
// started or resumed it is there. If the broker dies, the links start another, and take their applications up again.
package localbroker
