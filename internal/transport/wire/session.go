package wire

import "github.com/gridbroker/gridbroker/broker/api"

// SessionID names a session. Like a Tag, it is safe as a file's name.
type SessionID string

// Session is a user's live connection to a running task. Its messages do not travel with reports and orders.
type Session struct {
	ID     SessionID `json:"id"`
	Ticket Ticket    `json:"ticket"`
	api.SessionRequest
}
