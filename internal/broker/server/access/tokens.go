package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/broker/store"
)

// Tokens has a store's tokens in memory, which is safe because only the leader writes them.
type Tokens struct {
	store  *store.Store
	mu     sync.RWMutex
	byHash map[string]store.Token
}

// Load reads the tokens of a store.
func Load(ctx context.Context, s *store.Store) (*Tokens, error) {
	stored, err := s.Tokens(ctx)
	t := &Tokens{store: s, byHash: map[string]store.Token{}}
	for _, token := range stored {
		t.byHash[token.Hash] = token
	}
	return t, err
}

// NewSecret makes the secret of a token: 130 random bits, so that a quick hash is enough to hide it.
func NewSecret() string { return "gb_" + strings.ToLower(rand.Text()) }

func hash(secret string) string { return checksum.Of([]byte(secret)) }

// Issue stores a new token with the given secret.
func (t *Tokens) Issue(ctx context.Context, caller api.Caller, secret string) (api.IssuedToken, error) {
	token := store.Token{Hash: hash(secret), Token: api.Token{ID: strings.ToLower(rand.Text()[:8]), Caller: caller, Created: time.Now().UTC()}}
	return api.IssuedToken{Token: token.Token, Secret: secret}, t.put(ctx, token)
}

// Revoke makes a token invalid. Revoking it again changes nothing.
func (t *Tokens) Revoke(ctx context.Context, id string) (api.Token, error) {
	for _, token := range t.stored() {
		if token.ID == id {
			token.Revoked = cmp.Or(token.Revoked, time.Now().UTC())
			return token.Token, t.put(ctx, token)
		}
	}
	return api.Token{}, &api.Error{Code: api.CodeNotFound, Message: fmt.Sprintf("there is no token %.16q; `gridbroker token list` shows their ids", id)}
}

func (t *Tokens) put(ctx context.Context, token store.Token) error {
	if err := t.store.PutToken(context.WithoutCancel(ctx), token); err != nil {
		return &api.Error{Code: api.CodeUnavailable, Message: "the token cannot be stored: " + err.Error()}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byHash[token.Hash] = token
	return nil
}

func (t *Tokens) stored() (all []store.Token) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, token := range t.byHash {
		all = append(all, token)
	}
	return all
}

// List gives all tokens, oldest first.
func (t *Tokens) List() []api.Token {
	all := []api.Token{}
	for _, token := range t.stored() {
		all = append(all, token.Token)
	}
	slices.SortFunc(all, func(a, b api.Token) int { return a.Created.Compare(b.Created) })
	return all
}

// ErrUnknown is a secret that no token has ever had.
var ErrUnknown error = &api.Error{Code: api.CodeUnauthorized, Message: "this broker did not issue that token"}

// Identify tells who holds a secret.
func (t *Tokens) Identify(secret string) (api.Caller, error) {
	t.mu.RLock()
	token, known := t.byHash[hash(secret)]
	t.mu.RUnlock()
	var fault string
	switch {
	case secret == "":
		fault = "this needs a token; pass --token-file"
	case !known:
		return api.Caller{}, ErrUnknown
	case !token.Revoked.IsZero():
		fault = fmt.Sprintf("token %s has been revoked", token.ID)
	default:
		return token.Caller, nil
	}
	return api.Caller{}, &api.Error{Code: api.CodeUnauthorized, Message: fault}
}
