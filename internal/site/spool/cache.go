package spool

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/partial"
	"github.com/gridbroker/gridbroker/units"
	"golang.org/x/sys/unix"
)

// CacheRetention is how long an input stays at a site after its last use.
const CacheRetention = 14 * 24 * time.Hour

// Cache is the folder of a site's inputs.
type Cache string

// Cache gives the spool's folder of inputs.
func (s *Spool) Cache() Cache { return Cache(filepath.Join(s.root, inputsName)) }

// Cache gives the folder of inputs of the claim's spool.
func (c *Claim) Cache() Cache { return CacheOf(c.folder) }

// CacheOf gives the folder of inputs of a lease's spool.
func CacheOf(leaseFolder string) Cache {
	return Cache(filepath.Join(leaseFolder, "..", "..", inputsName))
}

func (c Cache) partial() partial.Folder { return partial.Folder(filepath.Join(string(c), "partial")) }

// ShareCache has a new spool keep its inputs in a folder that others use too.
func ShareCache(root, cache string) error {
	link := filepath.Join(root, inputsName)
	target, err := filepath.Rel(root, cache)
	if err = cmp.Or(err, os.MkdirAll(cache, folderMode)); err == nil && !exists(link) {
		// It is relative, as the nodes may see the file system under another path.
		err = os.Symlink(target, link)
	}
	if err != nil {
		return fmt.Errorf("open the site's cache: %w", err)
	}
	return nil
}

// Remove takes away the inputs that are picked, or with dryRun only measures them. What cannot go is left.
func (c Cache) Remove(picked func(checksum string, used time.Time) bool, dryRun bool) (freed units.Bytes) {
	entries, _ := os.ReadDir(string(c))
	for _, entry := range entries {
		path := filepath.Join(string(c), entry.Name())
		checksum, _, _ := strings.Cut(entry.Name(), "-")
		// The time of the last change of status moves with each use, and no mount option turns it off.
		var status unix.Stat_t
		if checkChecksum(checksum) != nil || unix.Lstat(path, &status) != nil || !picked(checksum, time.Unix(status.Ctim.Unix())) {
			continue
		}
		if size := sizeOf(path); dryRun || discard(path) == nil {
			freed += size
		}
	}
	return freed
}

// sizeOf gives that of a file, or of the files in a folder, as an unpacked image is.
func sizeOf(path string) (size units.Bytes) {
	_ = filepath.Walk(path, func(_ string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += units.Bytes(info.Size())
		}
		return nil
	})
	return size
}

// discard moves a folder aside first, so that no lease takes what is left of it for an image.
func discard(path string) error {
	if os.Remove(path) == nil {
		return nil
	}
	aside := path + "-old"
	if err := os.Rename(path, aside); err != nil {
		return err
	}
	return RemoveAll(aside)
}

// Cleaning says what to take away from a site.
type Cleaning struct {
	Cache Cache
	// Spools go if no agent has them and they hold no lease.
	Spools []string
	// Kept has the checksums of the inputs that stay, sorted.
	Kept   []string
	DryRun bool
}

// Do gives the space that the inputs took.
func (c Cleaning) Do() units.Bytes {
	for _, root := range c.Spools {
		if leases, err := os.ReadDir(filepath.Join(root, leasesName)); err != nil || len(leases) > 0 || c.DryRun {
			continue
		}
		if lock, err := TryLock(root); err == nil {
			_ = RemoveAll(root) // On NFS the lock file stays until it is closed.
			lock.Release()
			_ = cmp.Or(RemoveAll(root), os.Remove(filepath.Dir(root)))
		}
	}
	return c.Cache.Remove(func(checksum string, _ time.Time) bool {
		_, kept := slices.BinarySearch(c.Kept, checksum)
		return !kept
	}, c.DryRun)
}
