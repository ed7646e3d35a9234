package api

import "time"

// Role says what a token may do.
type Role string

const (
	// RoleAdmin may do everything except act as a site's agent. It submits as the account "admin", which needs no credits.
	RoleAdmin Role = "admin"
	// RoleAccount submits for one account, and sees only its applications.
	RoleAccount Role = "account"
	// RoleSite is the agent of one site.
	RoleSite Role = "site"
)

// Caller is who holds a token.
type Caller struct {
	Role Role `json:"role"`
	// Name is the account's or the site's name. An admin has none.
	Name string `json:"name,omitempty"`
}

// Token is a token without its secret.
type Token struct {
	ID string `json:"id"`
	Caller
	Created time.Time `json:"created"`
	Revoked time.Time `json:"revoked,omitzero"`
}

// IssuedToken is a new token. The broker keeps only a hash of its secret.
type IssuedToken struct {
	Token
	Secret string `json:"secret"`
}

// Health is the answer of a broker that leads, and whose store works. Any other refuses with CodeUnavailable.
type Health struct {
	Status string `json:"status"`
}
