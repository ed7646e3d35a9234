package backup

import (
	"archive/tar"
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"strings"

	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/files"
)

// reader checks an archive as it goes through it. As an io.Reader it gives the current entry.
type reader struct {
	tar    *tar.Reader
	sum    hash.Hash
	format int
	// before is the checksum of the entries before the current one.
	before string
	// damaged lists the files that were left out of the archive because they were damaged.
	damaged []string
}

func badArchive(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrBadArchive, fmt.Sprintf(format, args...))
}

// classify turns an error that the archive caused into ErrBadArchive. Errors of the disk or the network stay as they are.
func classify(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return badArchive("it is cut short")
	case errors.Is(err, tar.ErrHeader), errors.Is(err, tar.ErrFieldTooLong), errors.Is(err, tar.ErrInsecurePath):
		return badArchive("it is damaged, or not a plain tar archive")
	}
	return err
}

// open reads an archive's manifest.
func open(source io.Reader) (r *reader, m manifest, err error) {
	r = &reader{tar: tar.NewReader(bufio.NewReaderSize(source, 64<<10)), sum: sha256.New()}
	if err := r.expect(manifestName); err != nil {
		return nil, m, err
	}
	text, err := io.ReadAll(io.LimitReader(r, maxManifestBytes+1))
	if err != nil {
		return nil, m, err
	}
	err = json.Unmarshal(text, &m)
	switch {
	case m.Format > format:
		return nil, m, badArchive("it has format %d, and this gridbroker knows formats up to %d; use a newer gridbroker", m.Format, format)
	case err != nil || len(text) > maxManifestBytes || m.Format < 1 || m.Broker == "":
		return nil, m, badArchive("%s is damaged", manifestName)
	}
	r.format = m.Format
	return r, m, nil
}

func (r *reader) Read(buffer []byte) (int, error) {
	n, err := r.tar.Read(buffer)
	r.sum.Write(buffer[:n])
	return n, classify(err)
}

// next moves to an entry that must be there, and must be a plain file.
func (r *reader) next() (name string, err error) {
	header, err := r.tar.Next()
	switch {
	case err == io.EOF:
		return "", classify(io.ErrUnexpectedEOF)
	case err != nil:
		return "", classify(err)
	case !fs.ValidPath(header.Name):
		return "", badArchive("%.200q is not a plain path inside the archive", header.Name)
	case header.Typeflag != tar.TypeReg || isSparse(header):
		return "", badArchive("%.200q is not a plain file", header.Name)
	}
	r.before = hex.EncodeToString(r.sum.Sum(nil))
	sumHeader(r.sum, header)
	return header.Name, nil
}

// isSparse reports whether an entry is a sparse file, whose few bytes could unpack to any size.
func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return false
}

func (r *reader) expect(want string) error {
	name, err := r.next()
	if err == nil && name != want {
		return badArchive("it has %.200q where %s belongs", name, want)
	}
	return err
}

// readTables calls add for each row of each table.
func (r *reader) readTables(add func(store.Table, store.Row) error) error {
	for _, table := range store.Tables() {
		if table.Since > r.format {
			continue
		}
		if err := r.expect(tableName(table)); err != nil {
			return err
		}
		if err := r.readRows(table, add); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readRows(table store.Table, add func(store.Table, store.Row) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), maxRowBytes)
	// After a failed read the scanner still gives what it has, which may be half a row.
	for number := 1; lines.Scan() && lines.Err() == nil; number++ {
		row, err := decodeRow(table, r.format, lines.Bytes())
		if err != nil {
			return badArchive("row %d of %s is damaged: %.200v", number, tableName(table), err)
		}
		if err := add(table, row); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return badArchive("%s has a row of more than %d MiB", tableName(table), maxRowBytes>>20)
	}
	return lines.Err()
}

// readFiles calls put for each file, with the bucket of f that the file belongs in, and then checks the archive's end.
// If content does not match its checksum, put must return files.ErrMismatch.
func (r *reader) readFiles(f files.Store, put func(bucket files.Bucket, checksum string, content io.Reader) error) error {
	for {
		name, err := r.next()
		if err != nil {
			return err
		}
		if name == checksumName {
			return r.readEnd()
		}
		if inside, isDamaged := strings.CutPrefix(name, damagedFolder); isDamaged {
			r.damaged = append(r.damaged, filesFolder+inside)
			continue
		}
		inside, isFile := strings.CutPrefix(name, filesFolder)
		bucket, checksum, ok := f.Find(inside)
		if !isFile || !ok {
			return badArchive("it has the unknown entry %.200q", name)
		}
		if err := put(bucket, checksum, r); errors.Is(err, files.ErrMismatch) {
			return badArchive("%.200q does not match its checksum", name)
		} else if err != nil {
			return err
		}
	}
}

func (r *reader) readEnd() error {
	stated, err := io.ReadAll(io.LimitReader(r, int64(len(r.before))+1))
	if err != nil {
		return err
	}
	if string(stated) != r.before {
		return badArchive("it does not match its checksum")
	}
	switch _, err := r.tar.Next(); err {
	case io.EOF:
		return nil
	case nil:
		return badArchive("it goes on after its checksum")
	default:
		return classify(err)
	}
}
