package store

import (
	"context"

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
	return s.putRecord(ctx, tokensTable(), token.ID, token)
}

// Tokens gives all tokens, revoked ones too.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	return readRecords[Token](ctx, s.db, `SELECT record FROM tokens ORDER BY id`)
}
