package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/files"
)

// Write streams an archive of a broker, which may go on working meanwhile. It copies the rows before the files.
// A file is always stored before a row names it, so the archive has every file that its rows name.
func Write(ctx context.Context, w io.Writer, s *store.Store, f files.Store) error {
	release, err := f.Pin()
	if err != nil {
		return err
	}
	defer release()
	scratch, err := f.Scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(string(scratch))
	// Rows go to disk first: tar needs sizes, and a slow reader must not keep the snapshot open.
	broker, err := dumpTables(ctx, s, string(scratch))
	if err != nil {
		return fmt.Errorf("reading the database: %w", err)
	}
	buffered := bufio.NewWriterSize(w, 64<<10)
	archive := writer{tar: tar.NewWriter(buffered), sum: sha256.New(), made: time.Now()}
	head, err := json.Marshal(manifest{Format: format, Broker: broker})
	if err != nil {
		return err
	}
	if err := archive.addBytes(manifestName, head); err != nil {
		return err
	}
	for _, table := range store.Tables() {
		if err := archive.addTable(table, string(scratch)); err != nil {
			return err
		}
	}
	if err := f.Walk(func(name string) error { return errors.Join(ctx.Err(), archive.addFile(f, name)) }); err != nil {
		return err
	}
	if err := archive.addBytes(checksumName, hex.AppendEncode(nil, archive.sum.Sum(nil))); err != nil {
		return err
	}
	return errors.Join(archive.tar.Close(), buffered.Flush())
}

func dumpTables(ctx context.Context, s *store.Store, folder string) (broker string, err error) {
	err = s.Snapshot(ctx, func(snapshot store.Snapshot) error {
		broker = snapshot.Broker
		for _, table := range store.Tables() {
			if err := dumpTable(ctx, snapshot, table, folder); err != nil {
				return err
			}
		}
		return nil
	})
	return broker, err
}

func dumpTable(ctx context.Context, snapshot store.Snapshot, table store.Table, folder string) error {
	file, err := os.Create(filepath.Join(folder, table.Name))
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	lines := json.NewEncoder(buffered)
	err = snapshot.EachRow(ctx, table, func(row store.Row) error { return encodeRow(lines, row) })
	return errors.Join(err, buffered.Flush(), file.Close())
}

// writer adds entries to an archive, and keeps their checksum.
type writer struct {
	tar  *tar.Writer
	sum  hash.Hash
	made time.Time
}

func (w writer) addTable(table store.Table, folder string) error {
	file, err := os.Open(filepath.Join(folder, table.Name))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return w.add(tableName(table), info.Size(), file)
}

// addFile adds a stored file. For a damaged file it adds only the name, so that the rest is still backed up.
func (w writer) addFile(f files.Store, name string) error {
	bucket, checksum, _ := f.Find(name)
	file, err := bucket.Open(checksum)
	switch {
	case errors.Is(err, files.ErrDamaged):
		return w.addBytes(damagedFolder+name, nil)
	case errors.Is(err, fs.ErrNotExist):
		return nil // It has been cleaned away since it was listed.
	case err != nil:
		return err
	}
	defer file.Close()
	if err := w.add(filesFolder+name, int64(file.Size()), file); err != nil {
		return fmt.Errorf("%s: %w", filesFolder+name, err)
	}
	return nil
}

func (w writer) addBytes(name string, content []byte) error {
	return w.add(name, int64(len(content)), bytes.NewReader(content))
}

func (w writer) add(name string, size int64, content io.Reader) error {
	header := &tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o600, ModTime: w.made}
	if err := w.tar.WriteHeader(header); err != nil {
		return err
	}
	sumHeader(w.sum, header)
	_, err := io.CopyN(io.MultiWriter(w.tar, w.sum), content, size)
	return err
}
