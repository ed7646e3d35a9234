package standalone

import (
	"context"
	"errors"
	"fmt"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
)

// ErrToken is a token that does not speak for the site.
var ErrToken = errors.New("the token is refused")

func verifyToken(ctx context.Context, broker remote.Endpoint, site string) error {
	caller, err := remote.Get[api.Caller](ctx, broker, "/caller")
	switch {
	case api.Unauthorized(err):
		return fmt.Errorf("%w: the broker does not know it, or has revoked it", ErrToken)
	case err != nil:
		return err
	case caller.Role == api.RoleAdmin:
		return fmt.Errorf("%w: it is an admin's, and unconfined tasks can read an agent's token", ErrToken)
	case caller != api.Caller{Role: api.RoleSite, Name: site}:
		return fmt.Errorf("%w: it is that of the %s %q, not of the site %q", ErrToken, caller.Role, caller.Name, site)
	}
	return nil
}

func tokenAdvice(site string) string {
	return fmt.Sprintf("the broker's admin makes the site's token with `gridbroker token create --site %s`; pass it as --token-file", site)
}
