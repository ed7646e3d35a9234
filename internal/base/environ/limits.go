package environ

import (
	"context"
	"os/exec"
	"slices"
)

// Limits holds a umask and soft resource limits, as lines for the script of [Limited]. Empty keeps those of this process.
type Limits string

// OwnLimits gives those that this process's children inherit. It asks a shell, because Go raises its own limit on
// open files, and because shells differ in their units.
func OwnLimits() (Limits, error) {
	const script = `printf 'umask '; umask; for limit in c d f l n s t v; do printf 'limit -%s ' $limit; ulimit -S -$limit; done`
	printed, err := exec.Command("/bin/sh", "-c", script).Output()
	return Limits(printed), err
}

type limitsKey struct{}

// WithLimits gives a context that carries limits.
func WithLimits(ctx context.Context, limits Limits) context.Context {
	return context.WithValue(ctx, limitsKey{}, limits)
}

// Limited gives a command that runs another under the limits that a context carries. A limit that is above this
// process's hard one is set to that.
func Limited(ctx context.Context, command []string) []string {
	limits, _ := ctx.Value(limitsKey{}).(Limits)
	if limits == "" {
		return command
	}
	const set = `limit() { ulimit -S "$@" 2>/dev/null || ulimit -S "$1" "$(ulimit -H "$1")"; }; `
	return slices.Concat([]string{"/bin/sh", "-c", set + string(limits) + `exec "$0" "$@"`}, command)
}
