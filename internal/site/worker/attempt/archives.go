package attempt

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/units"
)

// addArchive lists the entries of a tar file of the site's cache whose names start with prefix.
// Each file is later copied straight from its place in the archive.
func (ins *inputs) addArchive(claim *spool.Claim, sum, prefix string) error {
	source, err := claim.Input(sum)
	if err != nil {
		return err
	}
	archive, err := os.Open(source)
	if err != nil {
		return err
	}
	defer archive.Close()
	found, _, err := checksum.Read(io.NewSectionReader(archive, 0, 1<<62))
	if err == nil {
		err = spool.Verify(source, sum, found)
	}
	for entries := tar.NewReader(archive); err == nil; {
		var entry *tar.Header
		if entry, err = entries.Next(); err == nil && strings.HasPrefix(entry.Name, prefix) {
			if err := ins.addEntry(archive, entry); err != nil {
				return fmt.Errorf("%.200q: %w", entry.Name, err)
			}
		}
	}
	if err == io.EOF {
		return nil
	}
	return err
}

// addEntry lists the entry whose content the archive is about to read.
func (ins *inputs) addEntry(archive *os.File, entry *tar.Header) error {
	switch entry.Typeflag {
	case tar.TypeDir:
		return ins.add(input{path: entry.Name, mode: fs.ModeDir | folderMode})
	case tar.TypeSymlink:
		if path.IsAbs(entry.Linkname) || !filepath.IsLocal(path.Join(path.Dir(entry.Name), entry.Linkname)) {
			return errors.New("it is a link that leads out of the task's folder")
		}
		return ins.add(input{path: entry.Name, mode: fs.ModeSymlink, target: entry.Linkname})
	case tar.TypeReg:
		offset, seekErr := archive.Seek(0, io.SeekCurrent)
		sum, _, err := checksum.Read(io.NewSectionReader(archive, offset, entry.Size))
		return cmp.Or(seekErr, err, ins.add(input{
			path: entry.Name, mode: readOnly(entry.FileInfo().Mode()), size: units.Bytes(entry.Size),
			checksum: sum, source: archive.Name(), offset: offset,
		}))
	}
	return errors.New("it is not a plain file, a folder or a symbolic link")
}
