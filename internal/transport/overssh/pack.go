package overssh

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/base/filelock"
)

// format is a way to compress the program.
type format struct {
	// tool unpacks it at the site, with -dc.
	tool     string
	compress func(ctx context.Context, to io.Writer, program io.Reader) error
}

// formats has the smallest first.
var formats = []format{{"xz", compressXZ}, {"gzip", compressGzip}}

// compressXZ runs this machine's xz, as Go has none. A higher preset takes much longer, and gains little.
func compressXZ(ctx context.Context, to io.Writer, program io.Reader) error {
	// The filter for x86 saves 3% there, and does no harm elsewhere. The small decoders of BusyBox check only CRC32.
	xz := exec.CommandContext(ctx, "xz", "--format=xz", "--check=crc32", "--x86", "--lzma2=preset=1,dict=2MiB",
		"--block-size=12MiB", fmt.Sprint("--threads=", min(runtime.GOMAXPROCS(0), 4)))
	xz.Stdin, xz.Stdout = program, to
	return xz.Run()
}

func compressGzip(_ context.Context, to io.Writer, program io.Reader) error {
	compressor := gzip.NewWriter(to)
	_, err := checksum.Copy(compressor, program)
	return cmp.Or(err, compressor.Close())
}

// packed is a program as it crosses the link.
type packed struct {
	io.ReadCloser
	size int64
	// unpack is the command that gives the program back.
	unpack string
}

// pack compresses a program as far as the tools of both machines allow. At worst it goes as it is.
func (i image) pack(ctx context.Context, siteTools []string) packed {
	for _, f := range formats {
		if !slices.Contains(siteTools, f.tool) {
			continue
		}
		if file, size, err := i.compressed(ctx, f); err == nil {
			return packed{file, size, f.tool + " -dc"}
		}
	}
	return packed{io.NopCloser(i.reader()), i.size, "cat"}
}

// compressed gives the program in a format. That takes seconds, so the result is kept for other sites.
func (i image) compressed(ctx context.Context, f format) (*os.File, int64, error) {
	folder, unlock, err := lockPackedFolder(ctx)
	if err != nil {
		return nil, 0, err
	}
	defer unlock()
	// A kept file's name ends with its own checksum.
	prefix := i.name + "." + f.tool + "."
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if sum, found := strings.CutPrefix(entry.Name(), prefix); found {
			path := filepath.Join(folder, entry.Name())
			if file, size, err := openIntact(path, sum); err == nil {
				return file, size, nil
			}
			_ = os.Remove(path) // It is made again.
		}
	}
	removeOldPrograms(folder)
	draft, err := os.CreateTemp(folder, programPrefix)
	if err != nil {
		return nil, 0, err
	}
	defer os.Remove(draft.Name())
	hash := checksum.New()
	if err := cmp.Or(f.compress(ctx, io.MultiWriter(draft, hash), i.reader()), draft.Close()); err != nil {
		return nil, 0, err
	}
	path := filepath.Join(folder, prefix+hash.Checksum())
	if err := os.Rename(draft.Name(), path); err != nil {
		return nil, 0, err
	}
	return openIntact(path, hash.Checksum())
}

func openIntact(path, sum string) (*os.File, int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	found, size, err := checksum.Read(io.NewSectionReader(file, 0, 1<<62))
	if err != nil || found != sum {
		return nil, 0, errors.Join(fmt.Errorf("%s is damaged", path), err, file.Close())
	}
	return file, size, nil
}

// lockPackedFolder gives the folder of compressed programs. Its lock only keeps the logins to several sites from
// doing the same work, so one that cannot be had within a minute is done without.
func lockPackedFolder(ctx context.Context) (folder string, unlock func(), _ error) {
	cache, err := os.UserCacheDir()
	folder = filepath.Join(cache, "gridbroker", "packed")
	if err != nil || os.MkdirAll(folder, 0o700) != nil {
		// The account of a service may have no home. An open file outlives its folder.
		folder, err = os.MkdirTemp("", programPrefix)
		return folder, func() { _ = os.RemoveAll(folder) }, err
	}
	lock, err := os.OpenFile(filepath.Join(folder, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return "", nil, err
	}
	ctx, stop := context.WithTimeout(ctx, time.Minute)
	defer stop()
	for errors.Is(filelock.TryLock(lock), filelock.ErrLocked) && ctx.Err() == nil {
		time.Sleep(50 * time.Millisecond)
	}
	return folder, func() { _ = filelock.Release(lock) }, nil
}
