package attempt

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// A checkpoint is a tar file with these entries. It may wait in a state folder, so later versions must read them.
const (
	// originEntry names the attempt, so that no two checkpoints are the same file, and each can be removed alone.
	originEntry = "origin"
	// statePrefix is for the checkpoint files, and madePrefix for the outputs so far.
	statePrefix, madePrefix = "state/", "made/"
	resultEntry             = "result"
	// The streams have their own names.
)

var (
	errSameState = failf("its checkpoint files were the same as before")
	errUnsteady  = failf("its files changed while they were copied")
)

// packed is a checkpoint that is not kept yet.
type packed struct {
	draft *spool.Draft
	size  units.Bytes
}

func (p *packed) Write(content []byte) (int, error) {
	p.size += units.Bytes(len(content))
	return p.draft.Write(content)
}

func (p *packed) discard() {
	if p != nil {
		p.draft.Discard()
	}
}

// pack makes a checkpoint of the task's files and of what it has printed. It fails if the state is that which the attempt started from.
func (s *saver) pack(files stateFiles) (_ *packed, err error) {
	a := s.attempt
	made := a.newSearch(s.ctx, s.root, a.untouched)
	switch {
	case a.runner.inPlace(): // What it has made stays where it is.
	case a.runner.program.Outputs == nil:
		made.findEverything()
	default:
		made.findMatches(a.patterns())
	}
	maps.DeleteFunc(made.found, func(name string, _ entry) bool {
		_, isState := files.found[name]
		return isState || name == scriptName
	})
	if made.failure != nil || cmp.Or(checkOutputLimits(made.found), checkOutputLimits(files.found)) != nil {
		return nil, cmp.Or(made.failure, failf("its checkpoint files, or its outputs, are more than the limit of 10,000 files and %s", maxOutputSize))
	}
	p := &packed{}
	if p.draft, err = spool.NewDraft(a.runner.claim.Scratch()); err != nil {
		return nil, err
	}
	archive, state := tar.NewWriter(p), checksum.New()
	origin := fmt.Appendf(nil, "%s %d %d\n", a.runner.claim.Tag(), a.task.Ticket, a.task.Attempt)
	err = cmp.Or(packBytes(archive, originEntry, origin), packFiles(archive, made.folder, statePrefix, files.found, state))
	if err == nil && state.Checksum() == s.restored {
		err = errSameState
	}
	if err == nil {
		err = cmp.Or(packFiles(archive, made.folder, madePrefix, made.found, io.Discard), a.packResult(archive),
			s.streams.stdout.pack(archive), s.streams.stderr.pack(archive), archive.Close())
	}
	if err != nil {
		p.discard()
		return nil, err
	}
	return p, nil
}

func packBytes(archive *tar.Writer, name string, content []byte) error {
	return packEntry(archive, &tar.Header{Name: name, Size: int64(len(content))}, bytes.NewReader(content))
}

func packEntry(archive *tar.Writer, header *tar.Header, content io.Reader) error {
	header.Format = tar.FormatPAX // It keeps the parts of a second, by which a program may pick its newest file.
	err := archive.WriteHeader(header)
	if err == nil {
		_, err = io.CopyN(archive, content, header.Size)
	}
	if err == io.EOF {
		return errUnsteady
	}
	return err
}

// packFiles adds some entries of the task's folder, and writes their names and contents to digest too.
func packFiles(archive *tar.Writer, folder *taskFolder, prefix string, found map[string]entry, digest io.Writer) error {
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if err := cmp.Or(folder.ctx.Err(), packFile(archive, folder, prefix+name, found[name], digest)); err != nil {
			return err
		}
	}
	return nil
}

func packFile(archive *tar.Writer, folder *taskFolder, name string, found entry, digest io.Writer) error {
	header := &tar.Header{Name: name, Mode: int64(found.info.Mode().Perm()), ModTime: found.info.ModTime(), Size: int64(found.size())}
	var content io.Reader = strings.NewReader("")
	switch {
	case found.info.IsDir():
		header.Typeflag = tar.TypeDir
	case found.target != "":
		header.Typeflag, header.Linkname = tar.TypeSymlink, found.target
		if path.IsAbs(found.target) {
			// The next attempt has another folder.
			header.Linkname = strings.Repeat("../", strings.Count(name, "/")-1) + found.real
		}
	default:
		file, err := folder.open(found.source, 0)
		if err != nil {
			return unreadable(found.source, err)
		}
		defer file.Close()
		content = file
	}
	return packEntry(archive, header, digested(header, content, digest))
}

// digested writes to digest what tells an entry from another, as its content is read.
func digested(header *tar.Header, content io.Reader, digest io.Writer) io.Reader {
	fmt.Fprintf(digest, "%q %q %d\n", header.Name, header.Linkname, header.Size)
	return io.TeeReader(content, digest)
}

func (a *Attempt) packResult(archive *tar.Writer) error {
	text, err := a.readResult()
	if err != nil || text == nil {
		return err
	}
	return packBytes(archive, resultEntry, text)
}

func (t *transcript) pack(archive *tar.Writer) error {
	if t.draft == nil {
		return packBytes(archive, t.name, t.tail)
	}
	start, end := min(t.size, t.keptStart), t.end()
	return packEntry(archive, &tar.Header{Name: t.name, Size: int64(start) + int64(len(end))},
		io.MultiReader(io.NewSectionReader(t.draft, 0, int64(start)), bytes.NewReader(end)))
}

// restore begins the stream with what earlier attempts have printed.
func (t *transcript) restore(content io.Reader) error {
	for buffer := make([]byte, readSize); ; {
		length, err := content.Read(buffer)
		if err = cmp.Or(t.add(buffer[:length]), err); err == io.EOF {
			t.earlier = t.size
			return nil
		} else if err != nil {
			return err
		}
	}
}

// excerpt gives the end of a stream that is in a checkpoint, for a user who looks meanwhile.
func (t *transcript) excerpt() api.File {
	var text []byte
	if t.size > maxInlineSize {
		text = fmt.Appendf(nil, "[gridbroker: the first %d bytes are in the task's checkpoint, and come back with its result]\n", int64(t.size-maxInlineSize))
	}
	text = append(text, lastBytes(t.tail, maxInlineSize)...)
	return api.File{Path: t.name, Size: units.Bytes(len(text)), Content: text}
}

// restore puts the task's checkpoint in its folder and its streams.
func (s *saver) restore(from wire.Checkpoint) error {
	file, err := s.attempt.runner.claim.OpenCheckpoint(from.Checksum)
	if err != nil {
		return err
	}
	defer file.Close()
	defer context.AfterFunc(s.ctx, func() { file.Close() })()
	found, _, err := checksum.Read(io.NewSectionReader(file, 0, 1<<62))
	if err == nil {
		err = spool.Verify(file.Name(), from.Checksum, found)
	}
	if err == nil && s.attempt.runner.inPlace() {
		var there stateFiles
		there, err = s.attempt.findStateFiles(s.ctx, s.root)
		s.leavesFiles = len(there.found) > 0
	}
	state := checksum.New()
	for archive := tar.NewReader(file); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); err == nil {
			err = s.restoreEntry(header, archive, state)
		}
	}
	if err != io.EOF {
		return err
	}
	s.restored = state.Checksum()
	return nil
}

func (s *saver) restoreEntry(header *tar.Header, content io.Reader, state io.Writer) error {
	if name, isState := strings.CutPrefix(header.Name, statePrefix); isState && s.leavesFiles {
		_, err := io.Copy(io.Discard, digested(header, content, state))
		return err
	} else if isState {
		return restoreFile(s.root, name, header, digested(header, content, state))
	}
	if name, isMade := strings.CutPrefix(header.Name, madePrefix); isMade {
		return restoreFile(s.root, name, header, content)
	}
	switch header.Name {
	case s.streams.stdout.name:
		return s.streams.stdout.restore(content)
	case s.streams.stderr.name:
		return s.streams.stderr.restore(content)
	case resultEntry:
		text, err := io.ReadAll(content)
		return cmp.Or(err, os.WriteFile(s.attempt.resultPath(), text, 0o600))
	}
	return nil
}

// restoreFile makes a copy that the task can write to. It takes the place of any input of that name.
func restoreFile(root *os.Root, name string, header *tar.Header, content io.Reader) error {
	if header.Typeflag == tar.TypeDir {
		return root.MkdirAll(name, folderMode)
	}
	if err := cmp.Or(root.MkdirAll(path.Dir(name), folderMode), root.RemoveAll(name)); err != nil {
		return err
	}
	if header.Typeflag == tar.TypeSymlink {
		return root.Symlink(header.Linkname, name)
	}
	mode := fs.FileMode(header.Mode).Perm() | 0o600
	defer holdForks(mode)()
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close(), root.Chtimes(name, header.ModTime, header.ModTime))
}
