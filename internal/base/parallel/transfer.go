package parallel

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
)

// transfersAtOnce overlaps the round trips and the syncs, which are most of the time of a small file.
const transfersAtOnce = 4

// Transfer calls send for each item, a few at a time. The first error ends the others' context, and is returned.
func Transfer[Item any](ctx context.Context, items []Item, send func(context.Context, Item) error) error {
	group, shared := errgroup.WithContext(ctx)
	group.SetLimit(transfersAtOnce)
	for _, item := range items {
		if shared.Err() != nil {
			return cmp.Or(group.Wait(), ctx.Err())
		}
		group.Go(func() error { return send(shared, item) })
	}
	return group.Wait()
}
