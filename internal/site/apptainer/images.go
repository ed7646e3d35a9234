package apptainer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/base/filelock"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

const pulledSuffix, unpackedSuffix = "-pulled.sif", "-unpacked"

// Run runs a command to its end. Its error quotes what the command printed.
type Run func(words ...string) error

// Images makes images in a site's cache. Their names start with a checksum, so they expire as inputs do.
type Images struct {
	Program Program
	Cache   spool.Cache
	Run     Run
}

// FileKey names the present content of an image file that lies at the site. It is too large to read for each lease.
func FileKey(path string, info os.FileInfo) string {
	return checksum.Of(fmt.Appendf(nil, "%s\x00%d %d %d", path, info.Size(), info.ModTime().UnixNano(), checksum.StampOf(info)))
}

// HasPulled reports whether an address has been fetched.
func (i Images) HasPulled(image api.Container) bool {
	_, found := i.find(wire.AddressKey(image) + pulledSuffix)
	return found
}

// Pull gives the file of an address, and fetches it unless that has been done.
func (i Images) Pull(ctx context.Context, image api.Container) (string, error) {
	return i.makeOnce(ctx, wire.AddressKey(image)+pulledSuffix, func(draft string) error {
		return i.Run(string(i.Program), Silent, "pull", draft, image.Image)
	})
}

// Unpacked gives the folder of the image with this key, if it has been unpacked.
func (i Images) Unpacked(key string) (string, bool) { return i.find(key + unpackedSuffix) }

// Unpack makes a folder of an image file, unless that has been done.
func (i Images) Unpack(ctx context.Context, key, file string) (string, error) {
	return i.makeOnce(ctx, key+unpackedSuffix, func(draft string) error {
		return i.Run(string(i.Program), Silent, "build", "--sandbox", draft, file)
	})
}

// find notes the use of what it finds.
func (i Images) find(name string) (path string, found bool) {
	path = filepath.Join(string(i.Cache), name)
	return path, os.Chtimes(path, time.Now(), time.Time{}) == nil
}

// makeOnce has an image appear whole or not at all. Where locks do not work, two may make it, and the first counts.
func (i Images) makeOnce(ctx context.Context, name string, build func(draft string) error) (string, error) {
	path, found := i.find(name)
	if found {
		return path, nil
	}
	lock, err := os.OpenFile(path+".lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return "", err
	}
	defer filelock.Release(lock)
	for errors.Is(filelock.TryLock(lock), filelock.ErrLocked) {
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
	if _, found := i.find(name); found {
		return path, nil
	}
	drafts, err := os.MkdirTemp(string(i.Cache), name+".draft-")
	if err != nil {
		return "", err
	}
	defer spool.RemoveAll(drafts)
	draft := filepath.Join(drafts, name)
	if err := build(draft); err != nil {
		return "", err
	}
	err = os.Rename(draft, path)
	if _, found := i.find(name); found {
		return path, nil
	}
	return "", err
}
