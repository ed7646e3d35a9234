package results

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
)

// replace writes a file aside and then moves it into place, so that a reader
// finds the old content or the new, and never a part.
func replace(root *os.Root, name string, mode fs.FileMode, write func(io.Writer) error) error {
	draft := draftPath()
	file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	err = write(buffer)
	if err == nil {
		err = buffer.Flush()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft)
	}
	return err
}

// draftPath gives a new temporary name inside the results folder, from which a file can be renamed into place.
func draftPath() string { return path.Join(privateFolder, "draft-"+rand.Text()) }
