package web

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

const (
	maxUploadSize    = 256 * units.MiB
	maxUploadedFiles = 2000
	// maxTypedSize bounds all that is typed into the form. It is above the limit of an application's file, so that
	// a text which is too long for that comes back whole.
	maxTypedSize = 2 * units.MiB
)

var errUploadTooLarge = &api.Error{Code: api.CodeTooLarge, Message: fmt.Sprintf(
	"a page takes at most %s in %d files; choose fewer, or use `gridbroker submit`", maxUploadSize, maxUploadedFiles)}

// upload is what the form sends. Its files are in staged, in a folder for each field.
type upload struct {
	draftForm
	// from is the id of the draft that was edited, and removed has the files of it that are to go.
	from    string
	removed []string
	// pick is the answer to which file is the application.
	pick string
	// advice is the choiceOf the limits on the button that was pressed.
	advice string

	staged *os.Root
	// application, files and folder have the paths of the files that came in those fields.
	application, files, folder []string
	typed                      units.Bytes
}

// receive reads the form. After an error it still gives what came before: the text comes ahead of the files.
func (v *pageRequest) receive(staged *os.Root) (*upload, error) {
	u := &upload{staged: staged}
	v.Body = http.MaxBytesReader(v.w, v.Body, int64(maxUploadSize))
	parts, err := v.MultipartReader()
	for err == nil {
		var part *multipart.Part
		if part, err = parts.NextPart(); err == io.EOF {
			return u, nil
		} else if err != nil {
			break
		}
		// FileName would drop the folders of a path.
		_, disposition, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		if name := disposition["filename"]; name == "" {
			err = u.takeText(part)
		} else if units.Bytes(v.ContentLength) > maxUploadSize {
			err = errUploadTooLarge
		} else {
			err = u.takeFile(part, name)
		}
	}
	if _, refused := errors.AsType[*api.Error](err); refused {
		return u, err
	} else if _, exceeded := errors.AsType[*http.MaxBytesError](err); exceeded {
		return u, errUploadTooLarge
	}
	return u, invalid("the upload cannot be read: %v", err)
}

func (u *upload) takeText(part *multipart.Part) error {
	sent, err := io.ReadAll(io.LimitReader(part, int64(maxTypedSize-u.typed)+1))
	if u.typed += units.Bytes(len(sent)) + 1; u.typed > maxTypedSize {
		return invalid("the text is longer than the limit of %s; go back, and move its sweep to a CSV file", maxTypedSize)
	}
	switch text := string(sent); part.FormName() {
	case "text":
		u.Text = withLineFeeds(text)
	case "budget":
		u.Budget = strings.TrimSpace(text)
	case "deadline":
		u.Deadline = strings.TrimSpace(text)
	case "estimate":
		u.Estimate = strings.TrimSpace(text)
	case "advice":
		u.advice = text
	case "file":
		u.File = text
	case "from":
		u.from = text
	case "pick":
		u.pick = text
	case "remove":
		u.removed = append(u.removed, text)
	}
	return err
}

// withLineFeeds undoes a browser's line ends, which would break a script.
func withLineFeeds(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func (u *upload) takeFile(part *multipart.Part, name string) error {
	if !filepath.IsLocal(name) {
		return invalid("%.80q is not a path inside the upload", name)
	}
	field, list := "files", &u.files
	switch part.FormName() {
	case "application":
		field, list = "application", &u.application
	case "folder":
		field, list = "folder", &u.folder
	}
	*list = append(*list, path.Clean(name))
	if len(u.application)+len(u.files)+len(u.folder) > maxUploadedFiles {
		return errUploadTooLarge
	}
	return writeFile(u.staged, path.Join(field, name), part)
}
