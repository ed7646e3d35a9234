package client

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/parallel"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
	"github.com/gridbroker/gridbroker/units"
)

const checksumsPerQuestion = 1000

// Upload sends the input files that the broker does not have yet.
// The keys of sources are checksums, and its values are local paths.
func (c *Client) Upload(ctx context.Context, sources map[string]string) error {
	for asked := range slices.Chunk(slices.Sorted(maps.Keys(sources)), checksumsPerQuestion) {
		missing, err := postRepeatable[api.Checksums](ctx, c, "/files/missing", api.Checksums{Checksums: asked})
		if err != nil {
			return err
		}
		err = parallel.Transfer(ctx, missing.Checksums, func(ctx context.Context, checksum string) error {
			path, offered := sources[checksum]
			if !offered {
				return fmt.Errorf("the broker asked for the file %q, which is not an input", checksum)
			}
			if err := c.uploadFile(ctx, checksum, path); err != nil {
				return fmt.Errorf("sending %s: %w", path, err)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) uploadFile(ctx context.Context, checksum, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return c.endpoint.UploadFile(ctx, "/files/"+segment(checksum), file)
}

// Download streams a file that a task of an application left. The caller must close it.
func (c *Client) Download(ctx context.Context, id, checksum string) (io.ReadCloser, error) {
	return c.DownloadFrom(ctx, id, checksum, 0)
}

// DownloadFrom is Download without the bytes before an offset. Only a whole file is checked against its checksum.
func (c *Client) DownloadFrom(ctx context.Context, id, checksum string, offset units.Bytes) (io.ReadCloser, error) {
	return c.endpoint.Download(ctx, remote.From(applicationPath(id)+"/files/"+segment(checksum), offset))
}

// Clean removes the files of applications that have ended.
func (c *Client) Clean(ctx context.Context, cleaning api.Cleaning) (api.Cleaned, error) {
	return postRepeatable[api.Cleaned](ctx, c, "/clean", cleaning)
}
