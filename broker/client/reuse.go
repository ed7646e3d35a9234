package client

import (
	"context"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
)

// ReuseOutputs makes large files that the tasks of one of your applications have left count as uploaded, for a
// submission that reuses their results. It gives the checksums of those that the broker does not have.
func (c *Client) ReuseOutputs(ctx context.Context, outputs api.OutputsToReuse) (missing []string, _ error) {
	for some := range slices.Chunk(outputs.Checksums, checksumsPerQuestion) {
		outputs.Checksums = some
		answer, err := postRepeatable[api.Checksums](ctx, c, "/files/reuse", outputs)
		if err != nil {
			return nil, err
		}
		missing = append(missing, answer.Checksums...)
	}
	return missing, nil
}
