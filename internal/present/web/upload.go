package web

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/units"
)

const (
	maxUploadSize    = 256 * units.MiB
	maxUploadedFiles = 2000
	// typedName is the file that an application typed into the form becomes.
	typedName = "app.yaml"
)

var errUploadTooLarge = &api.Error{Code: api.CodeTooLarge, Message: fmt.Sprintf(
	"a page takes at most %s in %d files; for more, use `gridbroker submit`", maxUploadSize, maxUploadedFiles)}

// receiver writes the files of a form into an empty folder.
type receiver struct {
	root  *os.Root
	files int
	// application is the name of the application's file.
	application string
}

// receive reads an application from a form. Its inputs stay in folder.
func (v *pageRequest) receive(folder string) (application.Loaded, error) {
	if units.Bytes(v.ContentLength) > maxUploadSize {
		return application.Loaded{}, errUploadTooLarge
	}
	v.Body = http.MaxBytesReader(v.w, v.Body, int64(maxUploadSize))
	root, err := os.OpenRoot(folder)
	if err != nil {
		return application.Loaded{}, err
	}
	defer root.Close()
	r := receiver{root: root}
	if err := r.takeAll(v); err != nil {
		return application.Loaded{}, err
	}
	if r.application == "" {
		return application.Loaded{}, invalid("choose an application file, or type one")
	}
	loaded, err := application.LoadUploaded(filepath.Join(folder, r.application), time.Now())
	if err != nil {
		return loaded, invalid("%s", strings.ReplaceAll(err.Error(), folder+"/", ""))
	}
	return loaded, nil
}

func (r *receiver) takeAll(v *pageRequest) error {
	parts, err := v.MultipartReader()
	for proved := false; err == nil; proved = true {
		var part *multipart.Part
		if part, err = parts.NextPart(); err == io.EOF && proved {
			return nil
		} else if err == nil && proved {
			err = r.take(part)
		} else if err == nil {
			proof, _ := io.ReadAll(io.LimitReader(part, 100))
			err = v.session.checkCSRFToken(string(proof))
		}
	}
	if _, refused := errors.AsType[*api.Error](err); refused {
		return err
	} else if _, exceeded := errors.AsType[*http.MaxBytesError](err); exceeded {
		return errUploadTooLarge
	}
	return invalid("the upload cannot be read: %v", err)
}

func (r *receiver) take(part *multipart.Part) error {
	// FileName would drop the folders of a path.
	_, disposition, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
	name, content := disposition["filename"], bufio.NewReader(part)
	head, _ := content.Peek(4)
	switch field := part.FormName(); {
	case field == "text" && len(bytes.TrimSpace(head)) == 0 && len(head) < 4, field != "text" && name == "":
		return nil
	case (field == "text" || field == "application") && r.application != "":
		return invalid("there is both an application file and a typed one; keep one")
	case field == "text":
		name, r.application = typedName, typedName
	case field == "application":
		name, r.application = path.Base(name), path.Base(name)
	case field == "folder":
		_, name, _ = strings.Cut(name, "/")
	}
	r.files++
	if r.files > maxUploadedFiles {
		return errUploadTooLarge
	}
	// Browsers send no modes, so a program is known by how it starts.
	mode := fs.FileMode(0o644)
	if bytes.HasPrefix(head, []byte("#!")) || string(head) == "\x7fELF" {
		mode = 0o755
	}
	if err := r.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := r.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	switch exists := errors.Is(err, fs.ErrExist); {
	case exists && part.FormName() == "text":
		return invalid("there is both a file %s and a typed application; keep one", typedName)
	case exists:
		return nil // A file was picked twice, as the application's and with its folder.
	case err != nil:
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close())
}
