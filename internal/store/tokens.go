package store

import (
	"context"
	"encoding/json"

	"github.com/gridbroker/gridbroker/broker/api"
)

// Token is a token as it is stored.
type Token struct {
	api.Token
	// Hash is the SHA-256 of its secret.
	Hash string `json:"hash"`
}

// PutToken stores a token, new or changed.
func (s *Store) PutToken(ctx context.Context, token Token) error {
	record, err := json.Marshal(token)
	if err == nil {
		_, err = s.db.ExecContext(ctx, `REPLACE INTO tokens (id, record) VALUES (?, ?)`, token.ID, string(record))
	}
	return err
}

// Tokens gives all tokens, revoked ones too.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	return readRecords[Token](ctx, s.db, `SELECT record FROM tokens ORDER BY id`)
}
